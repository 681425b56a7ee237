// Makes commits, in the user's repository, of what was not committed in an agent's checkout.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Description } from "./description.js";
import type { Git } from "./git.js";

/** Each path that differs between two trees, with its mode and id in the second. Paths are bytes, kept as Latin-1. */
type Changes = Map<string, string>;

/** What was uncommitted already when the work began. */
export interface EarlierChanges {
  /** The agent's HEAD, with those of them that are still uncommitted. Absent if none is. */
  tree?: string;
  paths: string[];
  /** The paths that the agent has committed, and the user has not. */
  committed: string[];
}

/** Reuses a commit at the end of `branch` that has the same files and parent, so that pulling twice changes nothing. */
export async function commitTree(
  git: Git,
  branch: string,
  { tree, parent, message }: { tree: string; parent: string | undefined; message: string },
): Promise<string> {
  const last = await git.try(["log", "-2", "--no-show-signature", "--format=%H %T %P", `refs/heads/${branch}`, "--"]);
  for (const [commit, ...contents] of last.stdout.split("\n").map((line) => line.trim().split(" "))) {
    if (commit && contents.join(" ") === (parent ? `${tree} ${parent}` : tree)) return commit;
  }
  const hasIdentity = (await git.try(["var", "GIT_COMMITTER_IDENT"])).ok;
  const identity = hasIdentity ? [] : ["-c", "user.name=Mooring", "-c", "user.email=mooring@localhost"];
  return git.run([...identity, "commit-tree", "--no-gpg-sign", "-m", message, ...(parent ? ["-p", parent] : []), tree]);
}

export async function findEarlierChanges(git: Git, description: Description): Promise<EarlierChanges> {
  const { baseTree, startTree, tree } = description;
  if (!baseTree || !startTree || baseTree === startTree) return { paths: [], committed: [] };
  const headTree = description.headTree ?? baseTree;
  const [atStart, byAgent, byUser, now] = await Promise.all([
    listChanges(git, baseTree, startTree),
    listChanges(git, baseTree, headTree),
    listChanges(git, baseTree, (await git.resolve("HEAD^{tree}")) ?? baseTree),
    listChanges(git, baseTree, tree),
  ]);
  const kept = [...atStart].filter(([path]) => !byAgent.has(path) && now.has(path));
  const committed = [...atStart.keys()].filter((path) => byAgent.has(path) && !byUser.has(path));
  const readable = (path: string) => Buffer.from(path, "latin1").toString();
  return {
    tree: kept.length > 0 ? await applyChanges(git, headTree, new Map(kept)) : undefined,
    paths: kept.map(([path]) => readable(path)),
    committed: committed.map(readable),
  };
}

async function listChanges(git: Git, from: string, to: string): Promise<Changes> {
  const raw = await buffer(git.stream(["diff-tree", "-r", "-z", "--no-renames", from, to]));
  const entries = raw.toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g);
  return new Map([...entries].map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
}

/** Works in an index of its own. */
async function applyChanges(git: Git, tree: string, changes: Changes): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "mooring-"));
  const env = { GIT_INDEX_FILE: join(folder, "index") };
  const plain = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.hooksPath=/dev/null"];
  const entries = [...changes].map(([path, entry]) => Buffer.from(`${entry}\t${path}\0`, "latin1"));
  try {
    await git.run([...plain, "read-tree", tree], undefined, env);
    await git.run([...plain, "update-index", "-z", "--index-info"], [Buffer.concat(entries)], env);
    return await git.run([...plain, "write-tree"], undefined, env);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
