import type { Start } from "./agent-work.js";
import { objectIds } from "./git.js";
import { readText, runScript, type Workspace } from "./workspace.js";

export interface DatedStart extends Start {
  root: string;
}

/** The checkout around `directory`, as its reflog says that it stood at an ISO time. Nothing outside a repository. */
export async function findStart(
  workspace: Workspace,
  directory: string,
  time: string,
): Promise<DatedStart | undefined> {
  const seconds = Math.floor(Date.parse(time) / 1000);
  const text = await readText(runScript(workspace, "start.sh", [directory, String(seconds)]), 1 << 20);
  const value = (key: string) => new RegExp(`^${key} (.*)`, "m").exec(text)?.[1] ?? "";
  const [root, [commit = null], [tree = null]] = [value("root"), objectIds(value("commit")), objectIds(value("tree"))];
  return root.startsWith("/") ? { root, commit, tree } : undefined;
}
