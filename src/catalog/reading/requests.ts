import type Database from "better-sqlite3";
import { dayBoundaryMs } from "../../core/local-time.js";
import { TOKEN_KINDS, type Tokens } from "../../core/prices.js";
import { iterateRows } from "../rows.js";

/** What requests can be summed apart by, beside their model. */
const FACETS = {
  thread: "thread",
  host: "host",
  harness: "harness",
  directory: "directory",
  periodMs: "CAST(atMs / @periodMs AS INTEGER) * @periodMs",
};
export type Facet = keyof typeof FACETS;

/** Requests to one model. Either all have a recorded cost or none, and all use the same kinds of token. */
export interface RequestSum extends Tokens {
  requests: number;
  model: string | null;
  /** As the harness recorded it. */
  costUsd: number | null;
  // Each of these is there if it was asked for.
  thread?: number;
  host?: string;
  harness?: string;
  directory?: string | null;
  /** The start of a period that lies within one local day. */
  periodMs?: number;
}

export interface RequestFilter {
  hosts: string[];
  /** Only those that belong to these threads. */
  rowIds?: number[];
  fromMs?: number;
}

const COUNTS = TOKEN_KINDS.join(", ");

// A bill is spread over the requests that it covers by the usual ratios of token prices. They affect only how it is
// split between days and threads, never its sum.
const REQUESTS = `
  WITH RECURSIVE
    known AS NOT MATERIALIZED (
      SELECT rowId AS thread, host, store, id, parent, harness, directory, createdMs, updatedMs FROM threads
      WHERE +host IN (SELECT value FROM json_each(@hosts))
    ),
    children AS MATERIALIZED (SELECT thread, host, store, id, parent FROM known WHERE parent IS NOT NULL),
    family (head, thread, host, store, id) AS (
      SELECT thread, thread, host, store, id FROM known WHERE thread IN (SELECT thread FROM bills)
      UNION
      SELECT head, children.thread, children.host, children.store, children.id FROM family JOIN children
        ON children.parent = family.id AND children.host = family.host AND children.store = family.store
    ),
    covered AS (
      SELECT head, spends.thread, key, sinceMs, bills.model, bills.costUsd,
             1e-6 + input + 5 * output + 0.1 * cacheRead + 1.25 * cacheWrite AS weight
      FROM family CROSS JOIN bills ON bills.thread = head
      CROSS JOIN spends ON spends.thread = family.thread AND spends.model = bills.model AND atMs BETWEEN sinceMs AND untilMs
    ),
    shares AS MATERIALIZED (
      SELECT thread, key, share, min(sinceMs) FROM (
        SELECT thread, key, sinceMs, costUsd * weight / sum(weight) OVER (PARTITION BY head, model, sinceMs) AS share FROM covered
      ) GROUP BY thread, key
    ),
    recorded AS NOT MATERIALIZED (
      SELECT thread, host, harness, directory, createdMs, updatedMs, key, coalesce(atMs, updatedMs) AS atMs, model,
             ${COUNTS}, coalesce(costUsd, share) AS costUsd
      FROM spends CROSS JOIN known USING (thread) LEFT JOIN shares USING (thread, key)
    ),
    repeated AS MATERIALIZED (SELECT key FROM spends GROUP BY key HAVING count(*) > 1),
    copies AS (
      SELECT thread, host, harness, directory, atMs, model,
             ${TOKEN_KINDS.map((kind) => `max(${kind}) OVER request AS ${kind}`)},
             first_value(costUsd) OVER (request ORDER BY costUsd IS NULL, createdMs, updatedMs, thread) AS costUsd,
             row_number() OVER (request ORDER BY createdMs, updatedMs, thread) AS number
      FROM recorded WHERE EXISTS (SELECT 1 FROM repeated) AND +key IN repeated WINDOW request AS (PARTITION BY harness, key)
    ),
    requests AS (
      SELECT thread, host, harness, directory, atMs, model, ${COUNTS}, costUsd FROM recorded WHERE key NOT IN repeated
      UNION ALL
      SELECT thread, host, harness, directory, atMs, model, ${COUNTS}, costUsd FROM copies WHERE number = 1
    )`;

/** Sums in which each request counts once. One that a fork copied belongs to the oldest thread that has it. */
export function sumRequests(db: Database.Database, filter: RequestFilter, facets: Facet[]): Iterable<RequestSum> {
  const apart = [...facets.map((facet) => `${FACETS[facet]} AS ${facet}`), "model"];
  const sums = TOKEN_KINDS.map((kind) => `total(${kind}) AS ${kind}`);
  const kinds = TOKEN_KINDS.map((kind, bit) => `(${kind} > 0) * ${2 << bit}`).join(" + ");
  const sql = `${REQUESTS}
    SELECT ${apart}, count(*) AS requests, ${sums}, sum(costUsd) AS costUsd FROM requests
    WHERE atMs >= @fromMs ${filter.rowIds ? "AND thread IN (SELECT value FROM json_each(@rowIds))" : ""}
    GROUP BY ${[...facets, "model"]}, (costUsd IS NULL) + ${kinds}`;
  return iterateRows<RequestSum>(db.prepare(sql), {
    hosts: JSON.stringify(filter.hosts),
    rowIds: JSON.stringify(filter.rowIds ?? []),
    fromMs: filter.fromMs ?? 0,
    periodMs: dayBoundaryMs(),
  });
}

/** The files that a thread wrote or edited with its harness's own tools. */
export function touchedFiles(db: Database.Database, thread: number): string[] {
  return db.prepare<[number], string>("SELECT path FROM touched WHERE thread = ?").pluck().all(thread);
}
