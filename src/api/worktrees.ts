import type { Binding } from "./binding.js";

export type { Worktree } from "../broker/work/worktrees.js";

export function bindWorktrees(bind: Binding) {
  const load = () => import("../broker/work/worktrees.js");
  return {
    list: bind.to(async () => (await load()).listWorktrees),
    remove: bind.to(async () => (await load()).removeWorktree),
  };
}
