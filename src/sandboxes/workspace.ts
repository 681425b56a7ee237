import * as z from "zod";
import { MooringError } from "../core/errors.js";
import { objectId } from "../protocol/sandbox-record.js";
import { readFrames } from "./frames.js";
import type { HeldSandbox } from "./held.js";
import { INSIDE } from "./plan.js";
import { readShipped } from "./shipped.js";

const MAX_DESCRIPTION_BYTES = 1 << 20;
const MAX_OTHERS = 200;
const MAX_DELIVERED = 1000;

const descriptionSchema = z.object({
  /** The files as they are now, committed or not. */
  tree: objectId,
  head: objectId.optional(),
  headTree: objectId.optional(),
  /** Branches and stashes that `head` does not contain. */
  others: z.array(z.object({ commit: objectId, name: z.string().min(1).max(200) })).max(MAX_OTHERS),
  /** Repositories inside this one, which cannot travel with it. */
  nested: z.array(z.string()),
});

/** What `docker/work/export.sh` says of a checkout. */
export type Description = z.infer<typeof descriptionSchema>;

/** Runs a script of `docker/work/` in the running container, where whatever the workspace has planted can do no harm. */
export async function* runInWorkspace(sandbox: HeldSandbox, script: string, args: string[]): AsyncGenerator<Buffer> {
  const argv = ["sh", "-c", readShipped(`work/${script}`), script, ...args];
  const command = { argv, directory: INSIDE.work, env: { MOORING_WORKSPACE: "1" } };
  const { stream, status } = await sandbox.engine.execute(sandbox.container, command);
  let complaint = "";
  for await (const { source, bytes } of readFrames(stream)) {
    if (source === "stdout") yield bytes;
    else complaint = (complaint + bytes).slice(-2000);
  }
  const code = await status();
  if (code === 0) return;
  const hint = code === 127 ? "Give it an image that has git." : lookInside(sandbox);
  throw new MooringError("failed", `git failed in ${sandbox.address}: ${complaint.trim()}`, hint);
}

/** The hint for a workspace that cannot be read. */
export function lookInside({ address }: HeldSandbox): string {
  return `Look at it with: mooring sandbox shell ${address}`;
}

/** Reads the description that a script's output begins with. `rest` gives what follows, and must be read or returned. */
export async function readDescription(
  output: AsyncGenerator<Buffer>,
  hint?: string,
): Promise<{ description: Description; rest: AsyncGenerator<Buffer> }> {
  let start: Buffer = Buffer.alloc(0);
  while (!start.includes("\n\n") && start.length < MAX_DESCRIPTION_BYTES) {
    const { done, value } = await output.next();
    if (done) break;
    start = Buffer.concat([start, value]);
  }
  const end = start.indexOf("\n\n");
  const description = end < 0 ? undefined : parseDescription(start.subarray(0, end).toString());
  if (!description) {
    await output.return(undefined);
    const message = `The workspace is malformed, or has more than ${MAX_OTHERS} unmerged branches.`;
    throw new MooringError("failed", message, hint);
  }
  async function* rest(): AsyncGenerator<Buffer> {
    yield start.subarray(end + 2);
    yield* output;
  }
  return { description, rest: rest() };
}

/** For a script that prints nothing else. */
export async function describe(sandbox: HeldSandbox, script: string, args: string[]): Promise<Description> {
  const { description, rest } = await readDescription(runInWorkspace(sandbox, script, args), lookInside(sandbox));
  for await (const extra of rest) {
    if (extra.length > 0) throw new MooringError("failed", `The workspace of ${sandbox.address} is malformed.`);
  }
  return description;
}

function parseDescription(text: string): Description | undefined {
  const lines = text.split("\n");
  const all = (key: string) =>
    lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
  const others = all("other").map((line) => ({ commit: line.slice(0, 40), name: line.slice(41) }));
  const [[tree], [head], [headTree]] = [all("tree"), all("head"), all("headTree")];
  return descriptionSchema.safeParse({ tree, head, headTree, others, nested: all("nested") }).data;
}

/** What a sandbox's record should count as delivered once the work described exists outside it too. */
export function addDelivered(delivered: string[], { tree, head, headTree, others }: Description): string[] {
  const added = [tree, head, headTree, ...others.map(({ commit }) => commit)].filter((id) => id !== undefined);
  return [...new Set([...delivered.filter((id) => !added.includes(id)), ...added])].slice(-MAX_DELIVERED);
}
