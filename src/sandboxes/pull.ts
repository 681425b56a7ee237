import { MooringError } from "../core/errors.js";
import { whileAwake } from "./container.js";
import type { Git } from "./git.js";
import type { HeldSandbox } from "./held.js";
import { addDelivered, type Description, readDescription, runInWorkspace } from "./workspace.js";

const MAX_PACK_BYTES = 4 * 2 ** 30;

export interface Pulled {
  branch: string;
  commit: string;
  /** False if the branch was there already. */
  changed: boolean;
  /** The commit was made here, of the sandbox's uncommitted changes. */
  uncommitted: boolean;
  /** The sandbox's other branches and its stashes. */
  others: { branch: string; commit: string }[];
  /** Repositories inside the workspace, which stay behind. */
  left: string[];
}

/** Brings a sandbox's work to a branch of a local repository. Only objects and those branches are written. */
export async function pullWork(sandbox: HeldSandbox, git: Git, branch: string): Promise<Pulled> {
  await checkName(git, branch);
  const description = await whileAwake(sandbox, () => fetchObjects(sandbox, git));
  const uncommitted = description.tree !== description.headTree;
  const commit = (!uncommitted && description.head) || (await commitChanges(sandbox, git, description, branch));
  const others = nameOthers(branch, description);
  // The container's name is unique, so a later sandbox of the same name cannot pass for this one.
  const mark = `mooring: pull from ${sandbox.container}`;
  const moves = [];
  for (const target of [{ branch, commit }, ...others]) moves.push(await planMove(git, target, mark));
  await git.run(["update-ref", "--create-reflog", "-m", mark, "--stdin"], moves);
  await sandbox.save({ delivered: addDelivered(sandbox.record.delivered, description) });
  return { branch, commit, changed: moves[0] !== "", uncommitted, others, left: description.nested };
}

/** Two names can have one spelling here, as `fix/a` and `fix-a` do. The later one then gets a `+` more. */
function nameOthers(main: string, { others }: Description): Pulled["others"] {
  const taken = new Set<string>();
  return others.map(({ name, commit }) => {
    let branch = `${main}+${name.replace(/[^\w-]/g, "-")}`;
    while (taken.has(branch)) branch += "+";
    taken.add(branch);
    return { branch, commit };
  });
}

async function checkName(git: Git, branch: string): Promise<void> {
  if (!branch.startsWith("-") && branch !== "HEAD" && (await git.try(["check-ref-format", `refs/heads/${branch}`])).ok)
    return;
  throw new MooringError("bad_usage", `"${branch}" cannot name a branch.`, "Choose another with --branch.");
}

async function fetchObjects(sandbox: HeldSandbox, git: Git): Promise<Description> {
  const asked = sandbox.record.delivered.map((id) => `${id}\n`);
  const present = await git.run(["cat-file", "--batch-check=%(objectname)"], asked);
  const known = present.split("\n").filter((line) => /^\w+$/.test(line));
  const output = runInWorkspace(sandbox, "export.sh", ["pack", ...known]);
  const { description, rest } = await readDescription(output);
  // --strict rejects a tree that would write into .git when it is checked out, and any object that is missing.
  const indexed = await git.try(["index-pack", "--stdin", "--strict", `--max-input-size=${MAX_PACK_BYTES}`], rest);
  if (!indexed.ok) throw new MooringError("failed", `git rejected the work of ${sandbox.address}: ${indexed.stderr}`);
  return description;
}

/** Reuses the branch's tip if that holds the same changes, so that pulling twice changes nothing. */
async function commitChanges(
  sandbox: HeldSandbox,
  git: Git,
  { tree, head }: Description,
  branch: string,
): Promise<string> {
  const tip = await git.resolve(`refs/heads/${branch}`);
  if (tip && (await git.resolve(`${tip}^{tree}`)) === tree && (await git.resolve(`${tip}^`)) === head) return tip;
  const hasIdentity = (await git.try(["var", "GIT_COMMITTER_IDENT"])).ok;
  const identity = hasIdentity ? [] : ["-c", "user.name=Mooring", "-c", "user.email=mooring@localhost"];
  const message = `Uncommitted changes in the sandbox ${sandbox.address}`;
  return git.run([...identity, "commit-tree", "--no-gpg-sign", "-m", message, ...(head ? ["-p", head] : []), tree]);
}

/** A line for `git update-ref --stdin`, or none. A branch loses a commit only if the last pull put it there. */
async function planMove(
  git: Git,
  { branch, commit }: { branch: string; commit: string },
  mark: string,
): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const tip = await git.resolve(ref);
  if (tip === commit) return "";
  const hint = "Pull to another branch with --branch NAME.";
  if ((await git.run(["worktree", "list", "--porcelain"])).split("\n").includes(`branch ${ref}`)) {
    throw new MooringError("refused", `${branch} is checked out, and a pull never touches a working tree.`, hint);
  }
  if (!tip) return `create ${ref} ${commit}\n`;
  const isOurs = (await git.try(["log", "-g", "-1", "--format=%H %gs", ref, "--"])).stdout === `${tip} ${mark}`;
  if (!isOurs && !(await git.try(["merge-base", "--is-ancestor", tip, commit])).ok) {
    throw new MooringError("would_lose_work", `${branch} has commits that the sandbox lacks.`, hint);
  }
  return `update ${ref} ${commit} ${tip}\n`;
}
