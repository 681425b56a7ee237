import { Refusal } from "../core/remedies.js";
import type { Git } from "./git.js";

export interface BranchAt {
  branch: string;
  commit: string;
}

/** Who moves branches. `mark` goes into their reflogs, and `source` is where the commits come from, for a sentence. */
export interface Mover {
  verb: "pull" | "push";
  mark: string;
  source: string;
}

export async function checkBranchName(git: Git, branch: string): Promise<void> {
  const isPlain = !branch.startsWith("-") && branch !== "HEAD";
  if (isPlain && (await git.try(["check-ref-format", `refs/heads/${branch}`])).ok) return;
  throw new Refusal("bad_usage", `"${branch}" cannot name a branch.`, { kind: "other_branch" });
}

/** Refuses unless all the branches can be moved. `changed` names those that `apply` will move. */
export async function planMoves(
  git: Git,
  targets: BranchAt[],
  mover: Mover,
): Promise<{ changed: string[]; apply(): Promise<void> }> {
  const moves = new Map<string, string>();
  for (const target of targets) {
    const line = await planMove(git, target, mover);
    if (line) moves.set(target.branch, line);
  }
  const apply = async () => {
    // A relative hooksPath, such as husky's, would let the agent's files choose a command.
    const update = ["-c", "core.hooksPath=/dev/null", "update-ref", "--create-reflog", "-m", mover.mark, "--stdin"];
    if (moves.size > 0) await git.run(update, moves.values());
  };
  return { changed: [...moves.keys()], apply };
}

/** A line for `git update-ref --stdin`, or none. A branch loses a commit only if the same mover last put it there. */
async function planMove(git: Git, { branch, commit }: BranchAt, { verb, mark, source }: Mover): Promise<string> {
  const ref = `refs/heads/${branch}`;
  const [tip, worktrees] = await Promise.all([git.resolve(ref), git.run(["worktree", "list", "--porcelain"])]);
  if (tip === commit) return "";
  const subject = `${branch} in ${git.workspace.label}`;
  if (worktrees.split("\n").includes(`branch ${ref}`)) {
    const message = `${subject} is checked out, and a ${verb} never touches a working tree.`;
    throw new Refusal("refused", message, { kind: "other_branch" });
  }
  if (!tip) return `create ${ref} ${commit}\n`;
  const last = await git.try(["log", "-g", "-1", "--no-show-signature", "--format=%H %gs", ref, "--"]);
  if (last.stdout !== `${tip} ${mark}` && !(await git.try(["merge-base", "--is-ancestor", tip, commit])).ok) {
    throw new Refusal("would_lose_work", `${subject} has commits that ${source} lacks.`, { kind: "other_branch" });
  }
  return `update ${ref} ${commit} ${tip}\n`;
}
