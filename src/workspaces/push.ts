import { Refusal } from "../core/remedies.js";
import type { AgentWork } from "./agent-work.js";
import { type BranchAt, checkBranchName, planMoves } from "./branches.js";
import { asLines, Git } from "./git.js";
import { copyLargeFiles } from "./large-files.js";

export interface Pushed extends BranchAt {
  /** False if the branch was there already. */
  changed: boolean;
}

/** What a local checkout's HEAD is, and the branch that it is pushed to unless another is `named`. */
export async function choosePush(git: Git, named: string | undefined): Promise<BranchAt> {
  const commit = await git.resolve("HEAD^{commit}");
  if (!commit) throw new Refusal("bad_usage", `${git.workspace.label} has no commit to push.`);
  const current = (await git.try(["symbolic-ref", "-q", "HEAD"])).stdout.replace(/^refs\/heads\//, "");
  const branch = named ?? `pushed/${current || "detached"}`;
  await checkBranchName(git, branch);
  return { branch, commit };
}

/** Puts a local commit on a branch of the agent's repository. Only objects and that branch are written there. */
export async function pushWork(
  work: AgentWork,
  git: Git,
  target: BranchAt,
  clientId: string,
  warn: (text: string) => void,
): Promise<Pushed> {
  const theirs = new Git(work.workspace);
  const revisions = [target.commit, ...(await findShared(work, theirs, git)).map((id) => `^${id}`)];
  if (await git.run(["rev-list", "-1", "--stdin"], asLines(revisions))) {
    const pack = git.stream(["pack-objects", "-q", "--revs", "--delta-base-offset", "--stdout"], {
      input: asLines(revisions),
    });
    await theirs.run(["index-pack", "--stdin"], pack);
    // Where either side is shallow, the commits may lack a parent.
    await theirs.run(["rev-list", "--objects", "--quiet", target.commit, "--not", "--all"]);
    await copyLargeFiles({ from: git.workspace, to: work.workspace, listedIn: git, revisions }, warn);
  }
  const mover = { verb: "push", mark: `mooring: push from ${clientId}`, source: git.workspace.label } as const;
  const { changed, apply } = await planMoves(theirs, [target], mover);
  await apply();
  await work.noteDelivered([target.commit]);
  if ((await git.try(["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"])).stdout) {
    warn("Your uncommitted changes stay here: only commits are pushed.");
  }
  return { ...target, changed: changed.length > 0 };
}

/** Commits that both have. With none, the user is in the wrong checkout, and the agent must not get its history. */
async function findShared({ start, title }: AgentWork, theirs: Git, ours: Git): Promise<string[]> {
  const offered = await theirs.recentCommits();
  if (offered.length === 0) return [];
  const shared = await ours.present([...offered, ...(start.commit ? [start.commit] : [])]);
  if (shared.length === 0) shared.push(...(await theirs.present(await ours.recentCommits())));
  if (shared.length > 0) return shared;
  const message = `${ours.workspace.label} has no commit in common with ${title}.`;
  throw new Refusal("bad_usage", message, { kind: "enter_same_repository" });
}
