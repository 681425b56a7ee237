import { setImmediate } from "node:timers/promises";
import type { HostStatus, Listing, Thread } from "../core/thread.js";
import type { Broker } from "./broker.js";
import { askHosts, toHostStatus } from "./fleet.js";
import { knownHosts, readCatalog } from "./list.js";
import { refreshHost } from "./refresh.js";

/** Enough to fill a screen, and quick to read from a catalog of any size. */
const FIRST_ROWS = 200;

/** Shows the catalog's threads at once, then again as each host answers, until all have or `signal` aborts. */
export async function browseThreads(
  broker: Broker,
  signal: AbortSignal,
  show: (listing: Listing) => void,
): Promise<void> {
  const hosts = (await broker.hosts()).map((name): HostStatus => ({ name, status: "cached" }));
  const rows = new Map<string, Thread[]>();
  const stale = new Set(hosts.map(({ name }) => name));
  const read = async (limit?: number): Promise<void> => {
    // Keys and drawing get their turn between reads.
    await setImmediate();
    if (signal.aborted || stale.size === 0) return;
    const statuses = [...hosts];
    for (const status of statuses.filter(({ name }) => (limit ? true : stale.delete(name)))) {
      rows.set(
        status.name,
        (await readCatalog(broker, [status], { limit })).map(({ thread }) => thread),
      );
    }
    const threads = (await knownHosts(broker, statuses)).flatMap(({ name }) => rows.get(name) ?? []);
    show({ threads, hosts: statuses, warnings: [] });
  };

  let reading = read(FIRST_ROWS).then(() => read());
  const refresh = async (host: string): Promise<unknown> => signal.aborted || refreshHost(broker, host);
  const answers = askHosts(broker, [...stale], refresh).map(async (answer, at) => {
    hosts[at] = toHostStatus(await answer);
    stale.add(hosts[at].name);
    reading = reading.then(() => read());
    await reading;
  });
  await Promise.all([reading, ...answers]);
}
