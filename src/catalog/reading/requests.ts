import type Database from "better-sqlite3";
import { TOKEN_KINDS, type Tokens } from "../../core/prices.js";

/** One request to a model. */
export interface ModelRequest extends Tokens {
  /** The row of the thread that made it. */
  thread: number;
  atMs: number;
  model: string | null;
  /** As the harness recorded it. */
  costUsd: number | null;
}

// A bill is spread over the requests that it covers by the usual ratios of token prices. They affect only how it is
// split between days and threads, never its sum.
const REQUESTS = `
  WITH RECURSIVE
    known AS MATERIALIZED (
      SELECT rowId AS thread, host, store, id, parent, harness, createdMs, updatedMs FROM threads
      WHERE host IN (SELECT value FROM json_each(?))
    ),
    family (head, thread, host, store, id) AS (
      SELECT thread, thread, host, store, id FROM known WHERE thread IN (SELECT thread FROM bills)
      UNION
      SELECT head, known.thread, known.host, known.store, known.id FROM family JOIN known
        ON known.parent = family.id AND known.host = family.host AND known.store = family.store
    ),
    covered AS (
      SELECT head, spends.thread, key, sinceMs, bills.model, bills.costUsd,
             1e-6 + input + 5 * output + 0.1 * cacheRead + 1.25 * cacheWrite AS weight
      FROM family JOIN bills ON bills.thread = head
      JOIN spends ON spends.thread = family.thread AND spends.model = bills.model AND atMs BETWEEN sinceMs AND untilMs
    ),
    shares AS MATERIALIZED (
      SELECT thread, key, costUsd * weight / sum(weight) OVER (PARTITION BY head, model, sinceMs) AS share FROM covered
    )
  SELECT harness || ' ' || key AS key, thread, coalesce(atMs, updatedMs) AS atMs, model,
         input, output, cacheRead, cacheWrite, coalesce(costUsd, share) AS costUsd
  FROM known JOIN spends USING (thread) LEFT JOIN shares USING (thread, key)
  ORDER BY 1, createdMs, updatedMs, thread`;

/** Each request recorded on these hosts, once. One that a fork copied belongs to the oldest thread that has it. */
export function* modelRequests(db: Database.Database, hosts: string[]): Iterable<ModelRequest> {
  type Row = ModelRequest & { key: string };
  let first: Row | undefined;
  for (const row of db.prepare<[string], Row>(REQUESTS).iterate(JSON.stringify(hosts))) {
    if (first?.key === row.key) {
      for (const count of TOKEN_KINDS) first[count] = Math.max(first[count], row[count]);
      first.costUsd ??= row.costUsd;
    } else {
      if (first) yield first;
      first = row;
    }
  }
  if (first) yield first;
}

/** The files that a thread wrote or edited with its harness's own tools. */
export function touchedFiles(db: Database.Database, thread: number): string[] {
  return db.prepare<[number], string>("SELECT path FROM touched WHERE thread = ?").pluck().all(thread);
}
