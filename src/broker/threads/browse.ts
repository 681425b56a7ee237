import { setImmediate } from "node:timers/promises";
import { newestRowIds } from "../../catalog/query.js";
import type { HostStatus, Listing, Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { askHosts, toHostStatus } from "../fleet.js";
import { knownHosts, readCatalog } from "./list.js";
import { refreshHost } from "./refresh.js";

/** Enough to fill a screen, and quick to read from a catalog of any size. */
const BATCH_ROWS = 500;

/** Shows the catalog's threads at once, then again as each host answers, until all have or the call is cancelled. */
export async function browseThreads(broker: Broker, show: (listing: Listing) => void): Promise<void> {
  const { signal } = broker.context;
  const hosts = (await broker.hosts()).map((name): HostStatus => ({ name, status: "cached" }));
  const rows = new Map<string, Thread[]>();
  const stale = new Set(hosts.map(({ name }) => name));
  const read = async (limit?: number): Promise<void> => {
    if (stale.size === 0) return;
    const statuses = [...hosts];
    for (const status of statuses.filter(({ name }) => (limit ? true : stale.delete(name)))) {
      if (!signal?.aborted) rows.set(status.name, await readHost(broker, status, limit));
    }
    if (signal?.aborted) return;
    const threads = (await knownHosts(broker, statuses)).flatMap(({ name }) => rows.get(name) ?? []);
    show({ threads, hosts: statuses, warnings: [] });
  };

  let reading = read(BATCH_ROWS).then(() => read());
  const refresh = async (host: string): Promise<unknown> => refreshHost(broker, host);
  const answers = askHosts([...stale], refresh).map(async (answer, at) => {
    hosts[at] = toHostStatus(await answer);
    stale.add(hosts[at].name);
    reading = reading.then(() => read());
    await reading;
  });
  await Promise.all([reading, ...answers]);
}

/** A host's live threads and its newest others. Keys and drawing get their turn between batches. */
async function readHost(broker: Broker, host: HostStatus, limit = -1): Promise<Thread[]> {
  const live = await readCatalog(broker, [host], { live: true });
  const liveRows = new Set(live.map(({ rowId }) => rowId));
  const rowIds = newestRowIds(await broker.catalog(), host.name, limit);
  const threads = live.map(({ thread }) => thread);
  for (let start = 0; start < rowIds.length; start += BATCH_ROWS) {
    await setImmediate();
    if (broker.context.signal?.aborted) break;
    const batch = rowIds.slice(start, start + BATCH_ROWS).filter((rowId) => !liveRows.has(rowId));
    for (const { thread } of await readCatalog(broker, [host], {}, batch)) threads.push(thread);
  }
  return threads;
}
