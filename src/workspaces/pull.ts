import { MooringError } from "../core/errors.js";
import { Refusal, type Remedy, wordRemedies } from "../core/remedies.js";
import { listSome, oneLine } from "../core/text.js";
import { type AgentWork, scopeOfSubmodule } from "./agent-work.js";
import { type BranchAt, checkBranchName, planMoves } from "./branches.js";
import { type Description, listObjects, readDescription } from "./description.js";
import { Git } from "./git.js";
import { copyLargeFiles } from "./large-files.js";
import { commitTree, findEarlierChanges } from "./uncommitted.js";
import { runScript } from "./workspace.js";

const MAX_PACK_BYTES = 4 * 2 ** 30;
const MAX_SUFFIX = 200;

export interface Pulled extends BranchAt {
  /** False if the branch was there already. */
  changed: boolean;
  /** The commit was made here, of uncommitted changes. */
  uncommitted: boolean;
  /** The commit that was made of what was uncommitted already when the work began, with its files. */
  earlier: { commit: string; paths: string[] } | null;
  /** The work's other branches, stashes, tags and worktrees. */
  others: BranchAt[];
  /** Branches in the repositories of the user's submodules. */
  submodules: (BranchAt & { path: string })[];
  /** Repositories inside the checkout, which stay behind. */
  left: string[];
}

/** One repository's part of a pull, of which no branch has moved yet. */
interface Fetched {
  pulled: Pulled;
  delivered: string[];
  apply(): Promise<void>;
}

type Warn = (text: string) => void;

/** Brings an agent's work to a branch of a local repository. Only objects and those branches are written. */
export async function pullWork(work: AgentWork, git: Git, branch: string, warn: Warn): Promise<Pulled> {
  await checkBranchName(git, branch);
  const { pulled, delivered, apply } = await fetchWork(work, git, branch, warn);
  await apply();
  await work.noteDelivered(delivered);
  return pulled;
}

async function fetchWork(work: AgentWork, git: Git, branch: string, warn: Warn): Promise<Fetched> {
  const [knownStart] = await git.present(work.start.commit ? [work.start.commit] : []);
  const description = await fetchObjects(work, git, knownStart);
  const objects = listObjects(description);
  const since = knownStart ? [`^${knownStart}`, `^${knownStart}^{tree}`] : [];
  const revisions = [...objects, ...since, "--not", "--remotes"];
  const isWhole = await copyLargeFiles({ from: work.workspace, to: git.workspace, listedIn: git, revisions }, warn);

  const tip = await commitFiles(work, git, description, branch, warn);
  const others = await commitOthers(work, git, description, branch);
  const mover = { verb: "pull", mark: `mooring: pull from ${work.identity}`, source: work.title } as const;
  const moves = await planMoves(git, [{ branch, commit: tip.commit }, ...others], mover);
  for (const path of description.nested)
    warn(`${oneLine(path)} is a repository of its own; it stays in ${work.title}.`);

  const inner = await fetchSubmodules(work, git, description.submodules, branch, warn);
  return {
    pulled: {
      branch,
      ...tip,
      changed: moves.changed.includes(branch),
      others,
      submodules: inner.branches,
      left: [...description.nested, ...inner.left],
    },
    delivered: [...inner.fetched.flatMap(({ delivered }) => delivered), ...(isWhole ? objects : [])],
    apply: async () => {
      for (const { apply } of [...inner.fetched, moves]) await apply();
    },
  };
}

async function fetchObjects(work: AgentWork, git: Git, knownStart: string | undefined): Promise<Description> {
  const { workspace, scope, start, delivered } = work;
  const known = [...(await git.present(delivered)), ...(knownStart ? [knownStart] : await git.recentCommits())];
  const began = start.tree && start.commit !== undefined;
  const env = {
    ...scope,
    ...(began && { MOORING_START_TREE: start.tree ?? "", MOORING_START_COMMIT: start.commit ?? "" }),
  };
  const output = runScript(workspace, "export.sh", ["pack", ...known], { env });
  try {
    const { description, rest } = await readDescription(output, ...workspace.remedies(1));
    await checkHashFunction(work, git, description.tree);
    // --strict rejects a tree that would write into .git when it is checked out, and any object that is missing.
    const indexed = await git.try(["index-pack", "--stdin", "--strict", `--max-input-size=${MAX_PACK_BYTES}`], rest);
    if (!indexed.ok) throw new MooringError("failed", `git rejected the work of ${workspace.label}: ${indexed.stderr}`);
    return description;
  } finally {
    await output.return(undefined);
  }
}

async function checkHashFunction({ workspace }: AgentWork, git: Git, theirs: string): Promise<void> {
  const name = (id: string) => (id.length === 40 ? "SHA-1" : "SHA-256");
  const ours = await git.run(["hash-object", "--stdin"]);
  if (ours.length === theirs.length) return;
  const message = `${workspace.label} is a ${name(theirs)} repository, and ${git.workspace.label} a ${name(ours)} one.`;
  throw new Refusal("bad_usage", message, { kind: "enter_same_repository" });
}

/** The agent's HEAD, then what was uncommitted before the work began, then what the agent has left uncommitted. */
async function commitFiles(
  { title }: AgentWork,
  git: Git,
  description: Description,
  branch: string,
  warn: Warn,
): Promise<Pick<Pulled, "commit" | "uncommitted" | "earlier">> {
  const { head, headTree, tree } = description;
  const before = await findEarlierChanges(git, description);
  if (before.committed.length > 0) {
    warn(`The agent's commits include changes that were there before its work began: ${listSome(before.committed)}.`);
  }
  if (head && tree === headTree) return { commit: head, uncommitted: false, earlier: null };
  let earlier: Pulled["earlier"] = null;
  if (before.tree) {
    const message = `Changes that were uncommitted before the work in ${title} began`;
    earlier = {
      commit: await commitTree(git, branch, { tree: before.tree, parent: head, message }),
      paths: before.paths,
    };
    if (before.tree === tree) return { commit: earlier.commit, uncommitted: true, earlier };
  }
  const changes = { tree, parent: earlier?.commit ?? head, message: `Uncommitted changes in ${title}` };
  return { commit: await commitTree(git, branch, changes), uncommitted: true, earlier };
}

async function commitOthers(
  { title }: AgentWork,
  git: Git,
  description: Description,
  main: string,
): Promise<BranchAt[]> {
  const found: BranchAt[] = [];
  // Two names can have one spelling here, as `fix/a` and `fix-a` do. The later one then gets a `+` more.
  const nameBranch = (kind: string, name: string): string => {
    const suffix = kind === "branch" ? name : `${kind}-${name.replace(/^[./]+/, "")}`;
    let branch = `${main}+${suffix.replace(/[^\w-]/g, "-").slice(0, MAX_SUFFIX)}`;
    while (found.some((other) => other.branch === branch)) branch += "+";
    return branch;
  };
  for (const { kind, name, commit } of description.others) found.push({ branch: nameBranch(kind, name), commit });
  for (const { name, tree, head } of description.edits) {
    const branch = nameBranch("worktree", name);
    const message = `Uncommitted changes in the worktree ${oneLine(name)} of ${title}`;
    found.push({ branch, commit: await commitTree(git, branch, { tree, parent: head, message }) });
  }
  return found;
}

/** A submodule's work goes to a branch of the same name in the user's own checkout of it, if there is one. */
async function fetchSubmodules(work: AgentWork, git: Git, paths: string[], branch: string, warn: Warn) {
  const inner = { fetched: [] as Fetched[], branches: [] as Pulled["submodules"], left: [] as string[] };
  for (const path of new Set(paths)) {
    const ours = await findSubmodule(git, path);
    if (!ours) {
      const remedy: Remedy = { kind: "check_out_submodule", path: oneLine(path) };
      warn(`The work in the submodule ${oneLine(path)} stays in ${work.title}. ${wordRemedies([remedy])}`);
      inner.left.push(path);
      continue;
    }
    const theirs = { workspace: work.workspace.at(path), scope: scopeOfSubmodule(work.scope), start: { tree: null } };
    const fetched = await fetchWork({ ...work, ...theirs }, ours, branch, warn);
    const { commit, others, submodules, left } = fetched.pulled;
    inner.fetched.push(fetched);
    inner.branches.push(...[{ branch, commit }, ...others].map((target) => ({ path, ...target })));
    inner.branches.push(...submodules.map((target) => ({ ...target, path: `${path}/${target.path}` })));
    inner.left.push(...left.map((below) => `${path}/${below}`));
  }
  return inner;
}

/** The path is the agent's word, so it must be one that the user's own index has as a submodule. */
async function findSubmodule(git: Git, path: string): Promise<Git | undefined> {
  const { stdout } = await git.try([
    "ls-files",
    "-z",
    "--stage",
    "--full-name",
    "--",
    `:(top,literal)${oneLine(path)}`,
  ]);
  if (!stdout.split("\0").some((entry) => /^160000 \w+ \d\t(.*)$/s.exec(entry)?.[1] === path)) return undefined;
  const folder = `${await git.run(["rev-parse", "--show-toplevel"])}/${path}`;
  const isCheckedOut = (await git.try(["rev-parse", "--resolve-git-dir", `${folder}/.git`])).ok;
  return isCheckedOut ? new Git(git.workspace.at(folder)) : undefined;
}
