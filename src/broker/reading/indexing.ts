import type Database from "better-sqlite3";
import { ensureIndex } from "../../catalog/reading/schema.js";
import { batchWriter, findStale, type Stale } from "../../catalog/reading/update.js";
import type { Helper } from "../../hosts/helper.js";
import type { Params } from "../../protocol/table.js";
import type { Batch } from "../../protocol/transcript.js";
import type { Broker } from "../broker.js";
import { askHosts, toHostStatus } from "../fleet.js";
import { knownHosts, type Refreshed, refreshHosts } from "../threads/list.js";

export interface IndexOptions {
  hosts?: string[];
  cached?: boolean;
  onProgress?(read: number, total: number): void;
}

const THREADS_PER_REQUEST = 10_000;
const COMMIT_EVERY_MS = 250;
const COMMIT_EVERY_CHARACTERS = 4 << 20;
const MAX_WARNINGS = 10;

/** Refreshes the catalog, then reads what is new in the threads that changed. Safe to interrupt at any moment. */
export async function refreshIndex(broker: Broker, options: IndexOptions): Promise<Refreshed> {
  const refreshed = await refreshHosts(broker, options);
  const [{ db }, settings, known] = await Promise.all([
    broker.catalog(),
    broker.settings(),
    knownHosts(broker, refreshed.hosts),
  ]);
  const keepsText = (host: string): boolean => settings.hosts[host]?.index !== false;
  const stale = new Map<string, Stale[]>();
  ensureIndex(db);
  for (const { name } of known) {
    const behind = findStale(db, name, keepsText(name));
    if (behind.length === 0) continue;
    if (refreshed.hosts.some((host) => host.name === name && host.status === "ok")) stale.set(name, behind);
    else refreshed.warnings.push(`${name}: the index is behind on ${behind.length} of its threads.`);
  }

  const total = [...stale.values()].reduce((sum, threads) => sum + threads.length, 0);
  let read = 0;
  const onThread = (): void => options.onProgress?.(++read, total);
  const readHost = (host: string) =>
    broker.withHelper(host, (helper) => readChanges(helper, db, stale.get(host) ?? [], keepsText(host), onThread));
  for (const answer of await Promise.all(askHosts([...stale.keys()], readHost))) {
    if (answer.error) {
      if (isIndexFailure(answer.error.cause)) throw answer.error.cause;
      const at = refreshed.hosts.findIndex(({ name }) => name === answer.host);
      refreshed.errors.splice(refreshed.hosts.slice(0, at).filter(({ error }) => error).length, 0, answer.error);
      refreshed.hosts[at] = toHostStatus(answer);
    } else {
      const more = answer.value.splice(MAX_WARNINGS).length;
      const warnings = [...answer.value, ...(more ? [`${more} more threads could not be read.`] : [])];
      refreshed.warnings.push(...warnings.map((text) => `${answer.host}: ${text}`));
    }
  }
  return refreshed;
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

/** Gives a warning for each thread that could not be read, which is tried again next time. */
async function readChanges(
  helper: Helper,
  db: Database.Database,
  stale: Stale[],
  text: boolean,
  onThread: () => void,
): Promise<string[]> {
  const write = batchWriter(db);
  const warnings: string[] = [];
  const pending: [Stale, Batch][] = [];
  let [characters, committedMs] = [0, Date.now()];
  for (let start = 0; start < stale.length; start += THREADS_PER_REQUEST) {
    const asked = stale.slice(start, start + THREADS_PER_REQUEST);
    const threads = asked.map(({ store, id, cursor }): Params<"transcript.changes">["threads"][number] => [
      store,
      id,
      cursor && JSON.parse(cursor),
    ]);
    const { stream } = await helper.open("transcript.changes", { threads, text });
    for await (const batch of helper.readLines("transcript.changes", stream)) {
      const thread = asked[batch.n];
      if (!thread) continue;
      if (batch.error === undefined) pending.push([thread, batch]);
      else warnings.push(`thread ${thread.id} could not be read: ${batch.error}`);
      if (batch.cursor || batch.error) onThread();
      for (const [, passage] of batch.passages) characters += passage.length;
      if (characters > COMMIT_EVERY_CHARACTERS || Date.now() - committedMs > COMMIT_EVERY_MS) {
        write(pending.splice(0));
        [characters, committedMs] = [0, Date.now()];
      }
    }
    write(pending.splice(0));
  }
  return warnings;
}
