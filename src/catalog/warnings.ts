import { describeDuration } from "../core/duration.js";
import type { Catalog, KnownHost } from "./catalog.js";
import { clockErrorMs } from "./query.js";

const SWEEP_NOTICE_MS = 7 * 86_400_000;
const MAX_DAMAGED = 10;

/** What the user should know about a host's threads: damage, coming deletion by a harness, and a wrong clock. */
export function findWarnings(catalog: Catalog, host: KnownHost): string[] {
  const damaged = catalog.db
    .prepare<[string], { id: string; harness: string; damage: string }>(
      "SELECT id, harness, damage FROM threads INDEXED BY damagedThreads WHERE host = ? AND damage IS NOT NULL",
    )
    .all(host.name);
  const doomed = catalog.db
    .prepare<[string, number], { harness: string; count: number; id: string }>(
      `SELECT harness, count(*) AS count, min(sweptMs), id FROM threads INDEXED BY threadsBySweep
       WHERE host = ? AND sweptMs < ? AND kind != 'subagent' AND NOT empty GROUP BY harness`,
    )
    .all(host.name, Date.now() + clockErrorMs(host) + SWEEP_NOTICE_MS);
  const errorMs = clockErrorMs(host);
  return [
    ...damaged.slice(0, MAX_DAMAGED).map(({ id, harness, damage }) => `${harness} thread ${id} is damaged: ${damage}`),
    ...(damaged.length > MAX_DAMAGED ? [`${damaged.length - MAX_DAMAGED} more threads are damaged.`] : []),
    ...doomed.map(
      ({ harness, count, id }) =>
        `${harness} will delete ${count === 1 ? `thread ${id}` : `${count} threads, starting with ${id},`} within 7 days, ` +
        "as it does with old threads. Resuming a thread keeps it.",
    ),
    ...(errorMs
      ? [
          `Its clock is ${describeDuration(Math.abs(errorMs))} ${errorMs > 0 ? "ahead" : "behind"}, and so are its times.`,
        ]
      : []),
  ];
}
