import type { KnownHost } from "../../catalog/catalog.js";
import { type Selected, selectThreads, type ThreadFilter } from "../../catalog/query.js";
import { findWarnings } from "../../catalog/warnings.js";
import type { MooringError } from "../../core/errors.js";
import { compare } from "../../core/text.js";
import type { HostStatus, Listing, Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { askHosts, toHostStatus, withoutAliases } from "../fleet.js";
import { refreshHost } from "./refresh.js";

export interface ListOptions extends ThreadFilter {
  /** The added hosts and this machine, if none is given. */
  hosts?: string[];
  /** Ask no host. */
  cached?: boolean;
}

/** What came of asking the hosts. */
export interface Refreshed {
  hosts: HostStatus[];
  warnings: string[];
  errors: MooringError[];
}

/** A host that fails is named in `hosts`, and has its error in `errors`. */
export async function listThreads(broker: Broker, options: ListOptions = {}): Promise<Listing & Refreshed> {
  const refreshed = await refreshHosts(broker, options);
  return { ...(await readListing(broker, refreshed, options)), errors: refreshed.errors };
}

/** Updates the catalog from the hosts, unless `cached`. */
export async function refreshHosts(broker: Broker, options: Pick<ListOptions, "hosts" | "cached">): Promise<Refreshed> {
  const names = options.hosts?.length ? [...new Set(options.hosts)] : await broker.hosts();
  if (options.cached) return { hosts: names.map((name) => ({ name, status: "cached" })), warnings: [], errors: [] };
  const replacedBefore = broker.state.catalogsReplaced;
  const answers = await Promise.all(askHosts(names, (host) => refreshHost(broker, host)));
  // The hosts that answered before the catalog had to be replaced are missing from the new one.
  if (broker.state.catalogsReplaced !== replacedBefore) return refreshHosts(broker, options);
  return {
    hosts: answers.map(toHostStatus),
    warnings: answers.flatMap((answer) => (answer.error ? [] : answer.value.map((text) => `${answer.host}: ${text}`))),
    errors: answers.flatMap(({ error }) => error ?? []),
  };
}

export async function readListing(broker: Broker, refreshed: Refreshed, filter: ThreadFilter): Promise<Listing> {
  const catalog = await broker.catalog();
  const known = await knownHosts(broker, refreshed.hosts);
  const warnings = known.flatMap((host) => findWarnings(catalog, host).map(({ text }) => `${host.name}: ${text}`));
  const threads = (await readCatalog(broker, refreshed.hosts, filter)).map(({ thread }) => thread);
  return { threads, hosts: refreshed.hosts, warnings: [...refreshed.warnings, ...warnings] };
}

/** The catalog's threads on these hosts, the pinned and then the newest first; with `rowIds`, only among those. */
export async function readCatalog(
  broker: Broker,
  hosts: HostStatus[],
  filter: ThreadFilter,
  rowIds?: number[],
): Promise<Selected[]> {
  const catalog = await broker.catalog();
  const selected = (await knownHosts(broker, hosts)).flatMap((host) => {
    const found = selectThreads(catalog, host, filter, rowIds);
    const status = hosts.find(({ name }) => name === host.name)?.status;
    if (status !== "ok") for (const { thread } of found) markCached(thread, status === "cached");
    return filter.waiting ? found.filter(({ thread }) => thread.activity === "waiting") : found;
  });
  selected.sort(
    ({ thread: a }, { thread: b }) =>
      Number(b.pinned) - Number(a.pinned) || compare(b.updatedAt, a.updatedAt) || compare(a.ref, b.ref),
  );
  return selected.slice(0, filter.limit);
}

/** Those of the hosts that the catalog knows, each account once, under a name that answered if there is one. */
export async function knownHosts(broker: Broker, hosts: HostStatus[]): Promise<KnownHost[]> {
  const catalog = await broker.catalog();
  const answeredFirst = hosts.toSorted((a, b) => Number(b.status === "ok") - Number(a.status === "ok"));
  return withoutAliases(
    answeredFirst.flatMap(({ name }) => catalog.host(name) ?? []),
    ({ account }) => account,
  );
}

/** What a host that was asked and did not answer last said of a thread's state no longer counts. */
function markCached(thread: Thread, wasNotAsked: boolean): void {
  thread.cached = true;
  if (wasNotAsked) return;
  const reason = `${thread.host} did not answer; it was last seen ${thread.state}`;
  Object.assign(thread, {
    state: "unknown",
    activity: null,
    waitingSince: null,
    run: null,
    interrupted: false,
    reason,
  });
}
