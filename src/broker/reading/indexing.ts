import type Database from "better-sqlite3";
import { DEPTH, ensureIndex } from "../../catalog/reading/schema.js";
import { countIndexed, dropText, findStale, IndexWriter, indexTitles } from "../../catalog/reading/update.js";
import { findDamagedRecords } from "../../catalog/warnings.js";
import type { Helper } from "../../hosts/helper.js";
import type { Params } from "../../protocol/table.js";
import type { Batch } from "../../protocol/transcript.js";
import type { Broker } from "../broker.js";
import { askHosts, toHostStatus } from "../fleet.js";
import { knownHosts, type Refreshed, refreshHosts } from "../threads/list.js";
import { type Need, type Planned, planReading } from "./plan.js";

export interface IndexOptions {
  hosts?: string[];
  cached?: boolean;
  onProgress?(read: number, total: number): void;
}

export interface Indexed {
  refreshed: Refreshed;
  /** The rows of the threads that were left unread since they cannot hold the words, whatever the index has of them. */
  passedOver: Set<number>;
}

/** What came of reading a host's threads. Those that `failed` are tried again next time. */
interface Outcome {
  passedOver: number[];
  failed: [Planned, string][];
}

const THREADS_PER_REQUEST = 10_000;
const COMMIT_EVERY_MS = 100;
const COMMIT_EVERY_CHARACTERS = 4 << 20;
const MAX_WARNINGS = 10;

/** Refreshes the catalog, then reads what the index lacks for `need`. Safe to interrupt at any moment. */
export async function refreshIndex(broker: Broker, options: IndexOptions, need: Need): Promise<Indexed> {
  const refreshed = await refreshHosts(broker, options);
  const [catalog, settings, known] = await Promise.all([
    broker.catalog(),
    broker.settings(),
    knownHosts(broker, refreshed.hosts),
  ]);
  const { db } = catalog;
  const plans = new Map<string, Planned[]>();
  const unread: Planned[] = [];
  ensureIndex(db);
  for (const { name } of known) {
    const keepsText = settings.hosts[name]?.index !== false;
    if (!keepsText) dropText(db, name);
    const here = keepsText ? need : { depth: Math.min(need.depth, DEPTH.files) };
    const plan = planReading(findStale(db, name, here.depth), here, keepsText, () =>
      countIndexed(db, name, here.depth),
    );
    if (plan.length === 0) continue;
    if (refreshed.hosts.some((host) => host.name === name && host.status === "ok")) plans.set(name, plan);
    else {
      refreshed.warnings.push(`${name}: the index is behind on ${plan.length} of its threads.`);
      for (const thread of plan) unread.push(thread);
    }
  }

  const total = [...plans.values()].reduce((sum, threads) => sum + threads.length, 0);
  let read = 0;
  const onThread = (): void => options.onProgress?.(++read, total);
  const readHost = (host: string) =>
    broker.withHelper(host, (helper) => readChanges(helper, db, plans.get(host) ?? [], need.words ?? [], onThread));
  const passedOver = new Set<number>();
  for (const answer of await Promise.all(askHosts([...plans.keys()], readHost))) {
    if (answer.error) {
      if (isIndexFailure(answer.error.cause)) throw answer.error.cause;
      const at = refreshed.hosts.findIndex(({ name }) => name === answer.host);
      refreshed.errors.splice(refreshed.hosts.slice(0, at).filter(({ error }) => error).length, 0, answer.error);
      refreshed.hosts[at] = toHostStatus(answer);
      for (const thread of plans.get(answer.host) ?? []) unread.push(thread);
    } else {
      for (const rowId of answer.value.passedOver) passedOver.add(rowId);
      for (const [thread] of answer.value.failed) unread.push(thread);
      refreshed.warnings.push(...describeFailures(answer.value).map((text) => `${answer.host}: ${text}`));
    }
  }
  if (need.words)
    indexTitles(
      db,
      unread.flatMap(({ rowId, depth }) => (depth >= DEPTH.text ? rowId : [])),
    );
  for (const { name } of known) {
    refreshed.warnings.push(...findDamagedRecords(catalog, name).map((text) => `${name}: ${text}`));
  }
  return { refreshed, passedOver };
}

/** Runs `use`, and once more with an empty catalog if the index turns out to be damaged or cannot be written. */
export async function withIndex<T>(broker: Broker, use: () => Promise<T>): Promise<T> {
  try {
    return await use();
  } catch (error) {
    if (!isIndexFailure(error)) throw error;
    await broker.replaceCatalog(await broker.catalog(), error);
    return use();
  }
}

function isIndexFailure(error: unknown): error is Error {
  return error instanceof Error && error.name === "SqliteError";
}

function describeFailures({ failed }: Outcome): string[] {
  const named = failed
    .toSorted(([a], [b]) => a.rowId - b.rowId)
    .slice(0, MAX_WARNINGS)
    .map(([{ id }, error]) => `thread ${id} could not be read: ${error}`);
  const more = failed.length - named.length;
  return more ? [...named, `${more} more threads could not be read.`] : named;
}

async function readChanges(
  helper: Helper,
  db: Database.Database,
  plan: Planned[],
  words: string[],
  onThread: () => void,
): Promise<Outcome> {
  const writer = new IndexWriter(db);
  const outcome: Outcome = { passedOver: [], failed: [] };
  const pending: [Planned, Batch][] = [];
  let [characters, committedMs] = [0, Date.now()];
  for (let start = 0; start < plan.length; start += THREADS_PER_REQUEST) {
    const asked = plan.slice(start, start + THREADS_PER_REQUEST);
    const { stream } = await helper.open("transcript.changes", { threads: asked.map(toWanted), words });
    for await (const batches of helper.readLines("transcript.changes", stream)) {
      for (const batch of batches) {
        const thread = asked[batch.n];
        if (!thread) continue;
        if (batch.error !== undefined) outcome.failed.push([thread, batch.error]);
        else if (batch.passedOver) outcome.passedOver.push(thread.rowId);
        else pending.push([thread, batch]);
        if (batch.cursor || batch.error || batch.passedOver) onThread();
        for (const [, passage] of batch.passages ?? []) characters += passage.length;
      }
      if (characters > COMMIT_EVERY_CHARACTERS || Date.now() - committedMs > COMMIT_EVERY_MS) {
        writer.write(pending.splice(0));
        [characters, committedMs] = [0, Date.now()];
      }
    }
    writer.write(pending.splice(0));
  }
  return outcome;
}

function toWanted(thread: Planned): Params<"transcript.changes">["threads"][number] {
  return [thread.store, thread.id, thread.cursor, thread.depth, thread.isSifted ? (thread.title ?? "") : null];
}
