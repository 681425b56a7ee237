import { describeDamage } from "../core/conversation.js";
import { describeDuration } from "../core/duration.js";
import type { Catalog, KnownHost } from "./catalog.js";
import { clockErrorMs } from "./query.js";

const SWEEP_NOTICE_MS = 7 * 86_400_000;
const MAX_DAMAGED = 10;

export interface HostWarning {
  text: string;
  /** Present where the user can remove the cause. */
  cause?: { kind: "clock" } | { kind: "sweep"; harness: string };
}

/** A line for each of a host's threads in which indexing came upon records that it could not read. */
export function findDamagedRecords(catalog: Catalog, host: string): string[] {
  const damaged = catalog.db
    .prepare<[string], { id: string; harness: string; place: string; count: number }>(
      `SELECT id, harness, place, min(damagedRecords.rowid), count(*) AS count
       FROM damagedRecords CROSS JOIN threads ON threads.rowId = thread WHERE host = ? GROUP BY thread ORDER BY id`,
    )
    .all(host);
  const lines = damaged
    .slice(0, MAX_DAMAGED)
    .map(({ id, harness, place, count }) => `${harness} thread ${id} is damaged: ${describeDamage(place, count)}`);
  return damaged.length > MAX_DAMAGED ? [...lines, `${damaged.length - MAX_DAMAGED} more threads are damaged.`] : lines;
}

/** What the user should know about a host's threads: damage, coming deletion by a harness, and a wrong clock. */
export function findWarnings(catalog: Catalog, host: KnownHost): HostWarning[] {
  const damaged = catalog.db
    .prepare<[string], { id: string; harness: string; damage: string }>(
      "SELECT id, harness, damage FROM threads INDEXED BY damagedThreads WHERE host = ? AND damage IS NOT NULL",
    )
    .all(host.name);
  const pinned = (host.marked ?? []).flatMap(({ storeKey, id, marks }) => (marks.pinned ? `${storeKey} ${id}` : []));
  const doomed = catalog.db
    .prepare<[string, number, string], { harness: string; count: number; id: string }>(
      `SELECT harness, count(*) AS count, min(sweptMs), id FROM threads INDEXED BY threadsBySweep
       WHERE host = ? AND sweptMs < ? AND kind != 'subagent' AND NOT empty
       AND store || ' ' || id NOT IN (SELECT value FROM json_each(?)) GROUP BY harness`,
    )
    .all(host.name, Date.now() + clockErrorMs(host) + SWEEP_NOTICE_MS, JSON.stringify(pinned));
  const errorMs = clockErrorMs(host);
  const warnings: HostWarning[] = damaged
    .slice(0, MAX_DAMAGED)
    .map(({ id, harness, damage }) => ({ text: `${harness} thread ${id} is damaged: ${damage}` }));
  if (damaged.length > MAX_DAMAGED)
    warnings.push({ text: `${damaged.length - MAX_DAMAGED} more threads are damaged.` });
  for (const { harness, count, id } of doomed) {
    const which = count === 1 ? `thread ${id}` : `${count} threads, starting with ${id},`;
    const text = `${harness} will delete ${which} within 7 days, as it does with old threads. Resuming a thread keeps it, and so does a pin.`;
    warnings.push({ text, cause: { kind: "sweep", harness } });
  }
  if (errorMs) {
    const text = `Its clock is ${describeDuration(Math.abs(errorMs))} ${errorMs > 0 ? "ahead" : "behind"}, and so are its times.`;
    warnings.push({ text, cause: { kind: "clock" } });
  }
  return warnings;
}
