import type { Start } from "./agent-work.js";
import { objectIds } from "./git.js";
import { readValues } from "./values.js";
import type { Workspace } from "./workspace.js";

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
  const all = await readValues(workspace, "start.sh", [directory, String(seconds)]);
  const value = (key: string) => all(key)[0] ?? "";
  const [root, [commit = null], [tree = null]] = [value("root"), objectIds(value("commit")), objectIds(value("tree"))];
  return root.startsWith("/") ? { root, commit, tree } : undefined;
}
