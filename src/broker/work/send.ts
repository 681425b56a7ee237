import { Refusal } from "../../core/remedies.js";
import { oneLine } from "../../core/text.js";
import { type Arrival, completeArrival } from "../../workspaces/arrival.js";
import type { Description } from "../../workspaces/description.js";
import { onHost } from "../../workspaces/on-host.js";
import { type Sender, withPacked } from "../../workspaces/packed.js";
import { readShipped } from "../../workspaces/shipped.js";
import { CommandFailure, readText, runScript } from "../../workspaces/workspace.js";
import type { Broker } from "../broker.js";
import { deliver } from "../deliver.js";
import type { ClonePlace } from "./clones.js";

type Count = (bytes: number) => void;

/** A clone that is to get a worktree, and the commits that it has already. */
export interface Receiver extends ClonePlace {
  known: string[];
}

/** Gives the clone what it lacks for a worktree of the sender's work. A new one has only the committed files. */
export async function stockClone(
  broker: Broker,
  host: string,
  sender: Sender,
  { path, exists, known }: Receiver,
  count: Count = () => {},
): Promise<Description> {
  if (exists) return sendObjects(broker, host, sender, path, known, count);
  const description = await sendClone(broker, host, sender, path, "commits", count);
  const { headTree: tree } = description;
  // What has not come is told once, of the worktree.
  if (tree) await completeOnHost(broker.with({ notify: () => {} }), host, path, { tree, from: sender.workspace });
  return description;
}

/** Makes a new clone, which appears whole or not at all. With "work" it has the uncommitted changes too. */
export function sendClone(
  broker: Broker,
  host: string,
  sender: Sender,
  folder: string,
  mode: "work" | "commits",
  count: Count = () => {},
): Promise<Description> {
  return withPacked(sender, [], async ({ description, bytes }) => {
    const { stream } = await broker.open(host, "checkouts.clone", {
      folder,
      script: readShipped("work/import.sh"),
      mode,
    });
    await deliver(bytes, stream, count);
    broker.notify(oneLine(`Made a new clone, ${host}:${folder}.`));
    return description;
  });
}

/** Completes a new checkout of the host's, and warns of what has not come. `shownAs` is the path that it will have. */
export async function completeOnHost(
  broker: Broker,
  host: string,
  path: string,
  arrival: Omit<Arrival, "workspace">,
  shownAs = path,
): Promise<void> {
  const warnings = await broker.withHelper(host, (helper) =>
    completeArrival({ ...arrival, workspace: { ...onHost(helper, path), label: `${host}:${shownAs}` } }),
  );
  for (const warning of warnings) broker.warn(warning);
}

function sendObjects(
  broker: Broker,
  host: string,
  sender: Sender,
  clone: string,
  known: string[],
  count: Count,
): Promise<Description> {
  return withPacked(sender, known, async ({ description, bytes }) => {
    await broker.withHelper(host, async (helper) => {
      const workspace = onHost(helper, clone);
      try {
        await readText(runScript(workspace, "import.sh", ["objects"], { input: counting(bytes, count) }));
      } catch (error) {
        if (!(error instanceof CommandFailure && /did not receive expected object/.test(error.complaint))) throw error;
        const message = `${workspace.label} lacks history that ${sender.workspace.label} cannot give it.`;
        throw new Refusal("failed", oneLine(message), { kind: "deepen_clones" });
      }
    });
    return description;
  });
}

async function* counting(chunks: AsyncIterable<Buffer>, count: Count): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    yield chunk;
    bytes += chunk.length;
    count(bytes);
  }
}
