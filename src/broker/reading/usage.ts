import { type Facet, type RequestSum, sumRequests, touchedFiles } from "../../catalog/reading/requests.js";
import { DEPTH } from "../../catalog/reading/schema.js";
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

const GROUPS: Record<Grouping, { facets: Facet[]; of(sum: RequestSum): string | null | undefined }> = {
  day: { facets: ["periodMs"], of: ({ periodMs = 0 }) => localTime(periodMs).slice(0, 10) },
  host: { facets: ["host"], of: ({ host }) => host },
  harness: { facets: ["harness"], of: ({ harness }) => harness },
  model: { facets: [], of: ({ model }) => model },
  project: { facets: ["directory"], of: ({ directory }) => directory },
};

/** Tokens and cost for each combination of `by`. `sinceMs` applies to the time of each request. */
export function readUsage(broker: Broker, by: Grouping[], options: Options = {}): Promise<UsageReport> {
  return withIndex(broker, async () => {
    const { refreshed, db, hosts, prices } = await gather(broker, options, DEPTH.counts);
    const { harness, directories, sinceMs } = options;
    const selected = harness || directories ? await selectThreads(broker, refreshed, { harness, directories }) : null;
    const filter = {
      hosts,
      rowIds: selected ? [...selected.keys()] : undefined,
      fromMs: sinceMs === undefined ? undefined : Date.now() - sinceMs,
    };
    const rows = new Map<string, UsageRow>();
    const total = noUsage();
    for (const sum of sumRequests(
      db,
      filter,
      by.flatMap((grouping) => GROUPS[grouping].facets),
    )) {
      const group = by.map((grouping) => [grouping, GROUPS[grouping].of(sum) ?? null]);
      const key = JSON.stringify(group);
      const row = rows.get(key) ?? { ...Object.fromEntries(group), ...noUsage() };
      rows.set(key, row);
      add([row, total], sum, prices);
    }
    const sorted = [...rows].sort(([a], [b]) => (a < b ? -1 : 1));
    return { ...refreshed, rows: sorted.map(([, row]) => row), total };
  });
}

/** The files and the usage of every thread that passes the filter, subagents included. */
export function readWork(broker: Broker, options: Options = {}): Promise<Refreshed & { threads: ThreadWork[] }> {
  return withIndex(broker, async () => {
    const { refreshed, db, hosts, prices } = await gather(broker, options, DEPTH.files);
    const work = new Map<number | undefined, ThreadWork>();
    for (const [rowId, thread] of await selectThreads(broker, refreshed, options)) {
      work.set(rowId, { thread, files: touchedFiles(db, rowId), usage: [] });
    }
    for (const sum of sumRequests(db, { hosts }, ["thread"])) {
      const usage = work.get(sum.thread)?.usage;
      if (usage && !usage.some(({ model }) => model === sum.model)) usage.push({ model: sum.model, ...noUsage() });
      add(usage?.filter(({ model }) => model === sum.model) ?? [], sum, prices);
    }
    return { ...refreshed, threads: [...work.values()] };
  });
}

async function gather(broker: Broker, options: Options, depth: number) {
  const { refreshed } = await refreshIndex(broker, options, { depth });
  const [{ db }, { prices }, known] = await Promise.all([
    broker.catalog(),
    broker.settings(),
    knownHosts(broker, refreshed.hosts),
  ]);
  return { refreshed, db, prices, hosts: known.map(({ name }) => name) };
}

/** By their rows. */
async function selectThreads(broker: Broker, { hosts }: Refreshed, filter: Options): Promise<Map<number, Thread>> {
  const selected = await readCatalog(broker, hosts, { ...filter, all: true });
  return new Map(selected.flatMap(({ rowId, thread }) => (rowId === null ? [] : [[rowId, thread] as const])));
}

function noUsage(): Usage {
  return { requests: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, costUsd: null, partial: false };
}

function add(sums: Usage[], more: RequestSum, prices: Settings["prices"]): void {
  const costUsd = more.costUsd ?? priceTokens(more, more.model, prices);
  for (const sum of sums) {
    sum.requests += more.requests;
    for (const count of TOKEN_KINDS) sum[count] += more[count];
    if (costUsd === null) sum.partial = true;
    else sum.costUsd = (sum.costUsd ?? 0) + costUsd;
  }
}
