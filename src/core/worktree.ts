import { Refusal } from "./remedies.js";

/** It names a folder and a branch. The helper's `work/worktrees.py` has the same rule. */
const NAME = /^(?!HEAD$|.*\.\.|.*\.$|.*\.lock$)[A-Za-z0-9][\w.-]{0,63}$/;

export function checkWorktreeName(name: string): string {
  if (NAME.test(name)) return name;
  const message = `${JSON.stringify(name.slice(0, 100))} cannot name a worktree.`;
  throw new Refusal("bad_usage", message, { kind: "rename_worktree" });
}
