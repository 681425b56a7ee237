import type { ThreadFilter } from "../../catalog/query.js";
import { type MooringError, toMooringError } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Preview } from "../../protocol/trash.js";
import type { Broker } from "../broker.js";
import { readCatalog, refreshHosts } from "../threads/list.js";
import { addressOf, resolveThread } from "../threads/resolve.js";
import { failureOn, forEachStore, inBatches, type Outcome } from "./batches.js";
import { notDeleted, type RemoveOptions, stranding, withWorktree } from "./remove.js";

export interface OldFilter extends ThreadFilter {
  /** Only threads that have not changed for this long, by their host's clock. */
  olderThanMs: number;
  /** The added hosts and this machine, if none is given. */
  hosts?: string[];
  /** Only among these threads. */
  names?: string[];
}

/** The threads that a bulk delete would take, oldest first, and why others that match would stay. */
export interface OldThreads extends Outcome<Thread> {
  /** For each host that answered, the time on its clock after which a thread is too recent. */
  beforeMs: Record<string, number>;
  /** How many more match, and are pinned. */
  pinned: number;
  /** How many of the errors are those of hosts that did not answer. */
  silentHosts: number;
}

/** Changes nothing. A subagent is never chosen by itself: it goes with its parent. */
export async function selectOld(broker: Broker, filter: OldFilter, options: RemoveOptions): Promise<OldThreads> {
  const named = filter.names?.length ? await resolveAll(broker, filter.names) : undefined;
  const hostsOfNamed = named?.threads.map(({ host }) => host);
  if (named && hostsOfNamed?.length === 0) return { ...named, beforeMs: {}, pinned: 0, silentHosts: 0 };
  const refreshed = await refreshHosts(broker, { hosts: filter.hosts?.length ? filter.hosts : hostsOfNamed });
  for (const warning of refreshed.warnings) broker.warn(warning);
  const answered = refreshed.hosts.filter(({ status }) => status === "ok");
  const catalog = await broker.catalog();
  const beforeMs = Object.fromEntries(
    answered.map(({ name }) => [name, (catalog.host(name)?.nowMs ?? 0) - filter.olderThanMs]),
  );
  const listed = await readCatalog(broker, answered, {
    ...filter,
    all: filter.all || Boolean(named),
    limit: undefined,
  });
  let old = listed
    .flatMap(({ rowId, thread }) => (rowId === null || thread.kind === "subagent" ? [] : thread))
    .filter(({ host, updatedAt }) => Date.parse(updatedAt) <= (beforeMs[host] ?? 0))
    .sort((a, b) => Date.parse(a.updatedAt) - Date.parse(b.updatedAt));
  const errors = [...(named?.errors ?? []), ...refreshed.errors];
  if (named) {
    const [wanted, matching] = [named.threads, old].map((threads) => new Set(threads.map(({ ref }) => ref)));
    old = old.filter(({ ref }) => wanted?.has(ref));
    for (const thread of named.threads.filter(({ ref }) => !matching?.has(ref)))
      errors.push(new Refusal("refused", `${nameThread(thread)} does not match the filters, and stays.`));
  }
  const unpinned = old.filter(({ pinned }) => !pinned);
  const threads: Thread[] = [];
  for (const thread of unpinned) {
    if (threads.length === filter.limit) break;
    const obstacle = findWriter(thread, options);
    if (obstacle) errors.push(notDeleted(obstacle, thread));
    else threads.push(thread);
  }
  return { threads, errors, beforeMs, pinned: old.length - unpinned.length, silentHosts: refreshed.errors.length };
}

/** Everything that would go with each thread. Those that would be refused are among the errors. */
export async function previewOld(broker: Broker, old: OldThreads): Promise<Outcome<Thread & Preview>> {
  const { threads, errors }: Outcome<Thread & Preview> = { threads: [], errors: [...old.errors] };
  const failures = await forEachStore(old.threads, async ({ host, storeKey }, own) => {
    const found: (Thread & Preview)[] = [];
    await inBatches(own, async (batch) => {
      const ids = batch.map((thread) => addressOf(thread).id);
      const { previews, failures } = await broker.ask(host, "trash.preview_many", { storeKey, ids });
      for (const thread of batch) {
        const preview = previews[thread.id ?? ""];
        if (preview) found.push({ ...thread, ...preview, remains: withWorktree(preview.remains, thread) });
        else errors.push(notDeleted(failureOn(broker, host, failures[thread.id ?? ""]), thread));
      }
      return [];
    });
    const going = new Set(found.flatMap(({ id, subagents }) => [id, ...subagents]));
    for (const thread of found) {
      const stranded = thread.dependants.filter((id) => !going.has(id));
      if (stranded.length) errors.push(notDeleted(stranding(stranded), thread));
      else threads.push(thread);
    }
  });
  return { threads, errors: [...errors, ...failures] };
}

function findWriter({ state, reason }: Thread, { stop, assumeStopped }: RemoveOptions): MooringError | undefined {
  if (state === "unknown") return assumeStopped ? undefined : new Refusal("unknown_state", `${reason}.`);
  if (state === "saved" || (stop && state !== "moving")) return undefined;
  return new Refusal("held", `${reason ?? `it is ${state}`}.`);
}

async function resolveAll(broker: Broker, names: string[]): Promise<Outcome<Thread>> {
  const { threads, errors }: Outcome<Thread> = { threads: [], errors: [] };
  for (const name of new Set(names)) {
    try {
      threads.push((await resolveThread(broker, name, { destructive: true })).thread);
    } catch (error) {
      errors.push(toMooringError(error));
    }
  }
  return { threads, errors };
}
