import { Refusal } from "../../core/remedies.js";
import { oneLine } from "../../core/text.js";
import { onHost } from "../../workspaces/on-host.js";
import { readHistory } from "../../workspaces/survey.js";
import type { Broker } from "../broker.js";
import { type MadeWorktree, makeWorktree, type WorktreeOptions } from "./make-worktree.js";
import { completeOnHost, stockClone } from "./send.js";

/** Makes a worktree with the commits and the uncommitted changes of a host's checkout, whose index and files stay as they are. */
export function copyWork(
  broker: Broker,
  host: string,
  options: Pick<WorktreeOptions, "directory" | "name" | "setup">,
): Promise<MadeWorktree> {
  const { directory, name } = options;
  return broker.withHelper(host, async (helper) => {
    const from = onHost(helper, directory);
    const { folder, commits } = await readHistory(from);
    if (!folder || commits.length === 0) {
      const lack = folder ? "has no commit yet for a worktree to begin at" : "is not in a git repository";
      throw new Refusal("bad_usage", `${oneLine(from.label)} ${lack}.`, { kind: "leave_out", flag: "--worktree" });
    }
    const known = await helper.ask("checkouts.known", { clone: directory, commits, worktree: name });
    const receiver = { path: folder, exists: true, known: known.commits };
    const description = await stockClone(broker, host, { workspace: from }, receiver);
    const { head: commit, tree } = description;
    const fill = (path: string) => completeOnHost(broker, host, path, { tree, from, description });
    return makeWorktree(broker, host, { ...options, commit, tree, fill });
  });
}
