import { toThread } from "../../catalog/to-thread.js";
import { type Deletion, readLastRemoval, writeLastRemoval } from "../../core/client-files.js";
import { hasCode, toMooringError } from "../../core/errors.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { failureOn, forEachStore, groupBy, inBatches, type Outcome } from "./batches.js";
import { notRestored, type Trashed, toTrashed } from "./trash.js";

const IDS_PER_LOOK = 5000;

/**
 * Runs an `rm` that will make these entries. They are recorded first, so that one which is cut off can be undone too.
 * An `rm` that has surely deleted nothing does not count.
 */
export async function asLastRemoval<Done extends Outcome<Trashed>>(
  broker: Broker,
  deletions: Deletion[],
  remove: () => Promise<Done>,
): Promise<Done> {
  if (deletions.length === 0) return remove();
  const earlier = readEarlier(broker);
  record(broker, deletions);
  const done = await remove();
  if (done.threads.length === 0 && !done.errors.some((error) => hasCode(error, "unreachable"))) record(broker, earlier);
  return done;
}

/** Puts back whatever of this client's last `rm` is still in the trash. */
export async function restoreLast(broker: Broker, onRestored?: (threads: Thread[]) => void): Promise<Outcome<Thread>> {
  const byHost = groupBy(readLastRemoval(broker.folders), ({ host }) => host);
  if (byHost.size === 0) throw new Refusal("not_found", "This client has no rm to undo.", { kind: "list_trash" });
  const answers = await Promise.all(
    askHosts([...byHost.keys()], (host) => findTrashed(broker, host, byHost.get(host))),
  );
  const trashed = answers.flatMap((answer) => (answer.error ? [] : answer.value));
  const { threads, errors }: Outcome<Thread> = { threads: [], errors: answers.flatMap(({ error }) => error ?? []) };
  if (trashed.length + errors.length === 0)
    throw new Refusal("not_found", "Nothing of the last rm is left in the trash.", { kind: "list_trash" });

  const failures = await forEachStore(trashed, ({ host, storeKey }, own) =>
    inBatches(own, async (batch) => {
      const request = { storeKey, entries: batch.map(({ entry }) => entry), client: broker.client };
      const { entries, failures } = await broker.change(host, "trash.restore_many", request);
      const restored = entries.map(({ site, summary, marks }) => toThread(host, site, summary, undefined, [], marks));
      threads.push(...restored);
      onRestored?.(restored);
      for (const one of batch.filter(({ entry }) => entry in failures))
        errors.push(toMooringError(notRestored(failureOn(broker, host, failures[one.entry]), one)));
      const back = new Set(entries.map(({ id }) => id));
      return batch.filter(({ entry }) => !back.has(entry) && !(entry in failures));
    }),
  );
  return { threads, errors: [...errors, ...failures] };
}

async function findTrashed(broker: Broker, host: string, deletions: Deletion[] = []): Promise<Trashed[]> {
  const found: Trashed[] = [];
  for (let at = 0; at < deletions.length; at += IDS_PER_LOOK) {
    const ids = deletions.slice(at, at + IDS_PER_LOOK).map(({ entry }) => entry);
    for (const entry of (await broker.ask(host, "trash.entries", { ids })).entries) found.push(toTrashed(host, entry));
  }
  return found;
}

function readEarlier(broker: Broker): Deletion[] {
  try {
    return readLastRemoval(broker.folders);
  } catch {
    return [];
  }
}

/** A full disk here must not keep anybody from deleting. */
function record(broker: Broker, deletions: Deletion[]): void {
  try {
    writeLastRemoval(broker.folders, deletions);
  } catch (error) {
    broker.warn(`trash restore --last will not know of this rm: ${toMooringError(error).message}`);
  }
}
