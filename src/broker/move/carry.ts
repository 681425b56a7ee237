import type { MooringError } from "../../core/errors.js";
import { Refusal } from "../../core/remedies.js";
import { oneLine } from "../../core/text.js";
import type { Broker } from "../broker.js";
import { deliver } from "../deliver.js";
import type { Journey } from "./landing.js";

export type MoveProgress =
  | { step: "reading" | "committing" | "publishing" }
  | { step: "copying"; bytes: number; total: number }
  | { step: "work"; bytes: number };

interface CarryOptions {
  host: string;
  assumeStopped?: boolean;
  onProgress?(progress: MoveProgress): void;
}

const COMMIT = "c";

/** Leases both sides, stages the thread and its work on the destination, and asks the source to commit. */
export async function carryThread(broker: Broker, journey: Journey, options: CarryOptions): Promise<void> {
  const { located, summary, from, to, landing } = journey;
  const { assumeStopped = false, onProgress = () => {} } = options;

  const common = { move: journey.id, id: summary.id, client: broker.client };
  onProgress({ step: "reading" });
  const request = { ...common, storeKey: from.store, peer: to, assumeStopped };
  const { reply, stream } = await broker.open(located.host, "move.leave", request);
  const leaving: AsyncIterator<Buffer> = stream[Symbol.asyncIterator]();
  try {
    const { manifest, bytes: total } = reply;
    const { directory, work } = landing;
    const arrival = { ...common, storeKey: to.store, peer: from, summary, manifest, bytes: total };
    const arriving = await broker.open(options.host, "move.arrive", {
      ...arrival,
      directory,
      work: work && !work.worktree ? work.folder : null,
    });
    await deliver(take(leaving, total), arriving.stream, (bytes) => onProgress({ step: "copying", bytes, total }));
    if (work) {
      const { carryWork } = await import("./work.js");
      await carryWork(broker, journey, work, options.host, (bytes) => onProgress({ step: "work", bytes }));
    }
    onProgress({ step: "committing" });
    stream.write(COMMIT);
    if (!(await leaving.next()).done) throw overrun();
    for (const path of reply.leftOut) broker.warn(`${oneLine(path)} is a link or a special file, and was left out.`);
  } finally {
    stream.destroy();
  }
}

/** The first `total` bytes. The stream stays open. */
async function* take(chunks: AsyncIterator<Buffer>, total: number): AsyncGenerator<Buffer> {
  for (let left = total; left > 0; ) {
    const { done, value } = await chunks.next();
    if (done || value.length > left) throw overrun();
    left -= value.length;
    yield value;
  }
}

function overrun(): MooringError {
  return new Refusal("failed", "The source did not send the number of bytes that it announced.");
}
