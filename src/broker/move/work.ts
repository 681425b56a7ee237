import { hasCode } from "../../core/errors.js";
import { Refusal } from "../../core/remedies.js";
import { oneLine } from "../../core/text.js";
import type { HeldSandbox } from "../../sandboxes/held.js";
import { completeWork, unpackWork } from "../../sandboxes/work-in.js";
import { inSandbox } from "../../sandboxes/workspace.js";
import { describe } from "../../workspaces/description.js";
import { type Packed, type Sender, withPacked } from "../../workspaces/packed.js";
import { readShipped } from "../../workspaces/shipped.js";
import type { Broker } from "../broker.js";
import { deliver } from "../deliver.js";
import { withSandbox } from "../sandboxes/access.js";
import { completeOnHost, stockClone } from "../work/send.js";
import type { Journey, Work } from "./landing.js";
import { withSender } from "./sender.js";

type Count = (bytes: number) => void;

/** One checkout on its way with the move `move`. */
interface Passage {
  move: string;
  host: string;
  sender: Sender;
  folder: string;
  count: Count;
}

/** Copies the thread's checkout to the destination, with its uncommitted changes. The checkout itself is only read. */
export function carryWork(broker: Broker, journey: Journey, work: Work, host: string, count: Count): Promise<void> {
  const { id: move, located, to } = journey;
  return withSender(broker, located, work, (sender) => {
    const passage = { move, host, sender, folder: work.folder, count };
    if (work.worktree) return landInWorktree(broker, passage, work.worktree);
    if (to.sandbox === null) return landInClone(broker, passage);
    const label = `${located.host}:${located.site.sandbox ?? work.root}`;
    return withSandbox(broker, { host, name: to.sandbox }, {}, async (sandbox) => {
      const description = await withPacked(sender, [], async (packed) => {
        await fillWorkspace(sandbox, label, packed, count);
        return packed.description;
      });
      await completeWork(sandbox, description, sender.workspace);
    });
  });
}

async function landInWorktree(
  broker: Broker,
  { move, host, sender, count, folder }: Passage,
  { name, clone }: NonNullable<Work["worktree"]>,
): Promise<void> {
  const description = await stockClone(broker, host, sender, clone, count);
  const { head: commit, tree } = description;
  if (!commit) throw new Refusal("bad_usage", `${sender.workspace.label} has no commit.`, { kind: "commit_first" });
  const { warnings } = await broker.change(host, "move.add_worktree", { move, clone: clone.path, name, commit, tree });
  for (const warning of warnings) broker.warn(oneLine(warning));
  await completeOnHost(broker, host, folder, { tree, from: sender.workspace, description }).catch(asTakenOver);
}

async function landInClone(broker: Broker, { move, host, sender, count, folder }: Passage): Promise<void> {
  const { draft, description } = await withPacked(sender, [], async ({ description, bytes }) => {
    const { reply, stream } = await broker.open(host, "move.unpack_work", {
      move,
      script: readShipped("work/import.sh"),
    });
    await deliver(bytes, stream, count);
    return { ...reply, description };
  });
  await completeOnHost(
    broker,
    host,
    draft,
    { tree: description.tree, from: sender.workspace, description },
    folder,
  ).catch(asTakenOver);
}

async function fillWorkspace(sandbox: HeldSandbox, label: string, packed: Packed, count: Count): Promise<void> {
  if (await sandbox.ask("sandbox.has_work", {})) {
    // An earlier try at this move may have got this far.
    const there = await describe(inSandbox(sandbox), "export.sh", ["describe"]);
    if (there.tree === packed.description.tree && there.head === packed.description.head) return;
    throw new Refusal("occupied", `${sandbox.address} already holds other work.`, { kind: "name_new_sandbox" });
  }
  try {
    await deliver(packed.bytes, (await sandbox.open("sandbox.receive", {})).stream, count);
    await unpackWork(sandbox, label);
  } finally {
    await sandbox.ask("sandbox.unstage", {}).catch(() => {});
  }
}

/** What was made for the move is gone only if another command has dropped the move. */
function asTakenOver(error: unknown): never {
  if (!hasCode(error, "missing_directory")) throw error;
  throw new Refusal("held", "another command has taken its move over.", { kind: "find_thread" });
}
