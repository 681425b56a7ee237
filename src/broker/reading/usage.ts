import { type ModelRequest, modelRequests, touchedFiles } from "../../catalog/reading/requests.js";
import { localTime } from "../../core/local-time.js";
import { priceTokens, TOKEN_KINDS } from "../../core/prices.js";
import type { Settings } from "../../core/settings.js";
import type { Thread } from "../../core/thread.js";
import type { Grouping, Usage, UsageRow } from "../../core/usage.js";
import type { Broker } from "../broker.js";
import { knownHosts, type ListOptions, type Refreshed, readCatalog } from "../threads/list.js";
import { type IndexOptions, refreshIndex, withIndex } from "./indexing.js";

export interface UsageReport extends Refreshed {
  rows: UsageRow[];
  total: Usage;
}

/** What one thread did by itself. Its subagents are threads of their own, whose `parent` is its id. */
export interface ThreadWork {
  thread: Thread;
  files: string[];
  usage: (Usage & { model: string | null })[];
}

type Options = Pick<ListOptions, "harness" | "directories" | "sinceMs"> & IndexOptions;

/** Tokens and cost for each combination of `by`. `sinceMs` applies to the time of each request. */
export function readUsage(broker: Broker, by: Grouping[], options: Options = {}): Promise<UsageReport> {
  return withIndex(broker, async () => {
    const { refreshed, threads, requests, prices } = await gather(broker, { ...options, sinceMs: undefined });
    const cutoffMs = options.sinceMs === undefined ? 0 : Date.now() - options.sinceMs;
    const rows = new Map<string, UsageRow>();
    const total = noUsage();
    for (const request of requests) {
      const thread = threads.get(request.thread);
      if (!thread || request.atMs < cutoffMs) continue;
      const group = by.map((grouping) => [grouping, GROUP_OF[grouping](request, thread)]);
      const key = JSON.stringify(group);
      const row = rows.get(key) ?? { ...Object.fromEntries(group), ...noUsage() };
      rows.set(key, row);
      add([row, total], request, prices);
    }
    const sorted = [...rows].sort(([a], [b]) => (a < b ? -1 : 1));
    return { ...refreshed, rows: sorted.map(([, row]) => row), total };
  });
}

/** The files and the usage of every thread that passes the filter, subagents included. */
export function readWork(broker: Broker, options: Options = {}): Promise<Refreshed & { threads: ThreadWork[] }> {
  return withIndex(broker, async () => {
    const { refreshed, threads, requests, prices } = await gather(broker, options);
    const { db } = await broker.catalog();
    const work = new Map<number, ThreadWork>();
    for (const [rowId, thread] of threads) work.set(rowId, { thread, files: touchedFiles(db, rowId), usage: [] });
    for (const request of requests) {
      const usage = work.get(request.thread)?.usage;
      if (usage && !usage.some(({ model }) => model === request.model))
        usage.push({ model: request.model, ...noUsage() });
      add(usage?.filter(({ model }) => model === request.model) ?? [], request, prices);
    }
    return { ...refreshed, threads: [...work.values()] };
  });
}

const GROUP_OF: Record<Grouping, (request: ModelRequest, thread: Thread) => string | null> = {
  day: ({ atMs }) => localTime(atMs).slice(0, 10),
  host: (_, { host }) => host,
  harness: (_, { harness }) => harness,
  model: ({ model }) => model,
  project: (_, { directory }) => directory,
};

async function gather(broker: Broker, options: Options) {
  const refreshed = await refreshIndex(broker, options);
  const [{ db }, { prices }, known, selected] = await Promise.all([
    broker.catalog(),
    broker.settings(),
    knownHosts(broker, refreshed.hosts),
    readCatalog(broker, refreshed.hosts, { ...options, all: true }),
  ]);
  const threads = new Map(selected.flatMap(({ rowId, thread }) => (rowId === null ? [] : [[rowId, thread] as const])));
  return {
    refreshed,
    threads,
    prices,
    requests: modelRequests(
      db,
      known.map(({ name }) => name),
    ),
  };
}

function noUsage(): Usage {
  return { requests: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, costUsd: null, partial: false };
}

function add(sums: Usage[], request: ModelRequest, prices: Settings["prices"]): void {
  const costUsd = request.costUsd ?? priceTokens(request, request.model, prices);
  for (const sum of sums) {
    sum.requests++;
    for (const count of TOKEN_KINDS) sum[count] += request[count];
    if (costUsd === null) sum.partial = true;
    else sum.costUsd = (sum.costUsd ?? 0) + costUsd;
  }
}
