import { Refusal } from "../../core/remedies.js";
import type { HeldSandbox } from "../../sandboxes/held.js";
import { readShipped } from "../../sandboxes/shipped.js";
import { unpackWork } from "../../sandboxes/work-in.js";
import { type Description, describe, readDescription, runInWorkspace } from "../../sandboxes/workspace.js";
import type { Broker } from "../broker.js";
import { withSandbox } from "../sandboxes/access.js";
import { prepareSandbox } from "../sandboxes/launch.js";
import { deliver } from "./deliver.js";
import type { Journey, Work } from "./landing.js";

type Pack = AsyncGenerator<Buffer>;

/** Clones the thread's checkout at the destination, with its uncommitted changes. The checkout itself is only read. */
export async function carryWork(
  broker: Broker,
  { id, located, to }: Journey,
  work: Work,
  host: string,
  count: (bytes: number) => void,
): Promise<void> {
  const land = async (output: Pack): Promise<void> => {
    const { description, pack } = await peek(output);
    for (const path of description.nested) broker.warn(`${path} is a repository of its own; it stays behind.`);
    for (const { name } of description.others) broker.warn(`The branch or stash ${name} stays behind.`);
    if (to.sandbox !== null) {
      const label = `${located.host}:${located.site.sandbox ?? work.root}`;
      const fill = (sandbox: HeldSandbox) => fillWorkspace(sandbox, label, description, pack, count);
      return withSandbox(broker, { host, name: to.sandbox }, {}, fill);
    }
    const request = { move: id, script: readShipped("work/import.sh"), remote: work.remote };
    const { stream } = await broker.open(host, "move.unpack_work", request);
    await deliver(pack, stream, count);
  };
  const { sandbox } = located.site;
  if (sandbox === null) {
    const request = { directory: work.root, script: readShipped("work/export.sh") };
    const { stream } = await broker.open(located.host, "move.pack_work", request);
    return land(joined("", stream)).finally(() => stream.destroy());
  }
  // git must run inside, where whatever the workspace has planted can do no harm.
  await prepareSandbox(broker, located.host, sandbox, {});
  const branch = work.branch ? `branch ${work.branch.split("\n")[0]}\n` : "";
  await withSandbox(broker, { host: located.host, name: sandbox }, {}, (held) =>
    land(joined(branch, runInWorkspace(held, "export.sh", ["pack"]))),
  );
}

async function fillWorkspace(
  sandbox: HeldSandbox,
  label: string,
  { tree, head }: Description,
  pack: Pack,
  count: (bytes: number) => void,
): Promise<void> {
  if (await sandbox.ask("sandbox.has_work", {})) {
    // An earlier try at this move may have got this far.
    const there = await describe(sandbox, "export.sh", ["describe"]);
    if (there.tree === tree && there.head === head) return;
    throw new Refusal("occupied", `${sandbox.address} already holds other work.`, { kind: "name_new_sandbox" });
  }
  try {
    await deliver(pack, (await sandbox.open("sandbox.receive", {})).stream, count);
    await unpackWork(sandbox, { kind: "host", location: label, label });
  } finally {
    await sandbox.ask("sandbox.unstage", {}).catch(() => {});
  }
}

/** Checks the description that a pack begins with, and gives the whole pack again. */
async function peek(output: Pack): Promise<{ description: Description; pack: Pack }> {
  const seen: Buffer[] = [];
  async function* recorded(): Pack {
    for (let next = await output.next(); !next.done; next = await output.next()) {
      seen.push(next.value);
      yield next.value;
    }
  }
  const { description } = await readDescription(recorded());
  return { description, pack: joined(Buffer.concat(seen), output) };
}

async function* joined(start: Buffer | string, rest: AsyncIterable<Buffer>): Pack {
  yield Buffer.from(start);
  yield* rest;
}
