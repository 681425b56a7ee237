import type Database from "better-sqlite3";
import type { Batch } from "../../protocol/transcript.js";
import { iterateRows } from "../rows.js";
import { DEPTH, KIND_SPAN, PASSAGE_KINDS, THREAD_SPAN } from "./schema.js";
import { toIndexed } from "./terms.js";

/** A thread that has changed since it was last read, or was not read deeply enough. */
export interface Stale {
  rowId: number;
  store: string;
  id: string;
  stamp: string;
  title: string | null;
  updatedMs: number;
  /** How deeply it was read; null if never. */
  depth: number | null;
  cursor: string | null;
}

/** A thread that is being read, and how deeply. */
export type Reading = Pick<Stale, "rowId" | "stamp" | "cursor"> & { depth: number };

const MAX_CURSOR_LENGTH = 16_384;
const MAX_PASSAGES = THREAD_SPAN / KIND_SPAN - 1;

const STATE = "SELECT withText, cursor, writer, passages FROM indexed WHERE thread = ?";
const SET_STATE = `
  INSERT INTO indexed (withText, stamp, cursor, writer, passages, thread)
  SELECT ?, ?, ?, ?, ?, rowId FROM threads WHERE rowId = ?
  ON CONFLICT DO UPDATE SET
    stamp = excluded.stamp, cursor = excluded.cursor, writer = excluded.writer, passages = excluded.passages`;
const SET_TITLE = `
  INSERT INTO indexed (thread, withText, title) VALUES (?, ${DEPTH.counts}, ?)
  ON CONFLICT DO UPDATE SET title = excluded.title`;
const SET_NAME = `
  INSERT INTO names SELECT rowId, @name, title FROM threads WHERE rowId = @rowId
  ON CONFLICT DO UPDATE SET name = @name, insteadOf = iif(excluded.insteadOf IS name, insteadOf, excluded.insteadOf)`;
const ADD_PASSAGE = "INSERT INTO passages (rowid, text, atMs) VALUES (?, ?, ?)";
const ADD_TOOL_PASSAGE = "INSERT INTO toolPassages (rowid, text, atMs) VALUES (?, ?, ?)";
const ADD_SPEND = `
  INSERT INTO spends VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    input = max(input, excluded.input), output = max(output, excluded.output),
    cacheRead = max(cacheRead, excluded.cacheRead), cacheWrite = max(cacheWrite, excluded.cacheWrite),
    costUsd = coalesce(max(costUsd, excluded.costUsd), costUsd, excluded.costUsd)`;

/** A host's threads that have to be read for an answer that needs `depth`, in the order that FTS5 takes fastest. */
export function findStale(db: Database.Database, host: string, depth: number): Stale[] {
  const query = db.prepare(
    `SELECT threads.rowId, store, id, threads.stamp, threads.title, updatedMs, withText AS depth, cursor
     FROM threads NOT INDEXED LEFT JOIN indexed ON thread = threads.rowId
     WHERE host = @host AND (indexed.stamp IS NOT threads.stamp OR withText < @depth) ORDER BY threads.rowId`,
  );
  return [...iterateRows<Stale>(query, { host, depth })];
}

export function countIndexed(db: Database.Database, host: string, depth: number): number {
  const sql = "SELECT count(*) FROM threads JOIN indexed ON thread = threads.rowId WHERE host = ? AND withText >= ?";
  return db.prepare<[string, number], number>(sql).pluck().get(host, depth) ?? 0;
}

/** Erases what the index holds of a host's threads, wherever that includes text. */
export function dropText(db: Database.Database, host: string): void {
  const holdsText = `FROM indexed WHERE (withText >= ${DEPTH.text} OR title IS NOT NULL)
                     AND thread IN (SELECT rowId FROM threads WHERE host = ?)`;
  if (db.prepare(`SELECT 1 ${holdsText}`).get(host)) db.prepare(`DELETE ${holdsText}`).run(host);
}

/** Makes threads that cannot be read now findable by their titles. */
export function indexTitles(db: Database.Database, rowIds: number[]): void {
  const writer = new IndexWriter(db);
  const index = db.transaction(() => {
    for (const rowId of rowIds) writer.writeTitle(rowId);
  });
  if (rowIds.length > 0) index.immediate();
}

interface State {
  withText: number;
  cursor: string | null;
  writer: string | null;
  passages: number;
}

/**
 * Adds batches to the index.
 *
 * A thread has no cursor between its first batch and its last, so an interrupted one is read again from its start.
 * When two commands read one thread at once, the batches of one of them are dropped.
 */
export class IndexWriter {
  readonly #id = crypto.randomUUID();
  readonly #statements = new Map<string, Database.Statement>();

  constructor(private readonly db: Database.Database) {}

  /** In one transaction. */
  write(batches: [Reading, Batch][]): void {
    const write = this.db.transaction(() => {
      for (const [thread, batch] of batches) this.#writeBatch(thread, batch);
    });
    if (batches.length > 0) write.immediate();
  }

  writeTitle(rowId: number): void {
    const titles = `SELECT threads.title, indexed.title FROM threads LEFT JOIN indexed ON thread = threads.rowId
                    WHERE threads.rowId = ? AND threads.title IS NOT indexed.title`;
    const differing = this.#sql(titles).raw().get(rowId) as [string | null, string | null] | undefined;
    if (!differing) return;
    const [title, before] = differing;
    const passage = BigInt(rowId * THREAD_SPAN);
    if (before !== null) this.#sql("DELETE FROM passages WHERE rowid = ?").run(passage);
    if (title) this.#sql("INSERT INTO passages (rowid, text) VALUES (?, ?)").run(passage, toIndexed(title));
    this.#sql(SET_TITLE).run(rowId, title);
  }

  #writeBatch(reading: Reading, batch: Batch): void {
    const { rowId, stamp, depth } = reading;
    const state = this.#sql(STATE).get(rowId) as State | undefined;
    if (!this.#accepts(state, reading, batch)) return;
    if (state && batch.restart) this.#sql("DELETE FROM indexed WHERE thread = ?").run(rowId);
    const before = batch.restart ? 0 : (state?.passages ?? 0);
    const passages = depth >= DEPTH.text ? (batch.passages ?? []).slice(0, MAX_PASSAGES - before) : [];
    const next = batch.cursor && batch.cursor.length <= MAX_CURSOR_LENGTH ? batch.cursor : null;
    const place = batch.cursor ? [stamp, next, null] : [null, null, this.#id];
    // No row is changed for a thread that another command has dropped from the catalog meanwhile.
    if (this.#sql(SET_STATE).run(depth, place, before + passages.length, rowId).changes === 0) return;
    this.#writeName(rowId, batch);
    if (depth >= DEPTH.text) this.writeTitle(rowId);
    for (const [index, [kind, text, atMs]] of passages.entries()) {
      const passage = rowId * THREAD_SPAN + (before + index + 1) * KIND_SPAN + PASSAGE_KINDS.indexOf(kind);
      this.#sql(kind === "tool" ? ADD_TOOL_PASSAGE : ADD_PASSAGE).run(BigInt(passage), toIndexed(text), atMs);
    }
    for (const spend of batch.spends ?? []) this.#sql(ADD_SPEND).run(rowId, spend);
    for (const bill of batch.bills ?? [])
      this.#sql("INSERT OR REPLACE INTO bills VALUES (?, ?, ?, ?, ?)").run(rowId, bill);
    for (const path of batch.files ?? []) this.#sql("INSERT OR IGNORE INTO touched VALUES (?, ?)").run(rowId, path);
    for (const at of batch.damage ?? []) this.#sql("INSERT OR IGNORE INTO damagedRecords VALUES (?, ?)").run(rowId, at);
  }

  #accepts(state: State | undefined, { cursor, depth }: Reading, batch: Batch): boolean {
    // Another command may have read more of it meanwhile, and be about to rely on that.
    if (batch.restart) return !state || state.withText <= depth;
    return state?.writer === this.#id || (cursor !== null && state?.cursor === cursor);
  }

  /** A listing reads only a transcript's ends, and can miss a name. The schema's trigger keeps it through the next. */
  #writeName(rowId: number, { names, restart }: Batch): void {
    const known = this.#sql("SELECT name, insteadOf FROM names WHERE thread = ?").raw().get(rowId) as
      | [string, string | null]
      | undefined;
    const name = names || restart ? names?.at(-1) : known?.[0];
    if (known && !name) {
      this.#sql("DELETE FROM names WHERE thread = ?").run(rowId);
      this.#sql("UPDATE threads SET title = ? WHERE rowId = ? AND title = ?").run(known[1], rowId, known[0]);
    } else if (name) {
      this.#sql(SET_NAME).run({ rowId, name });
      this.#sql("UPDATE threads SET title = @name WHERE rowId = @rowId AND title IS NOT @name").run({ rowId, name });
    }
  }

  #sql(text: string): Database.Statement {
    const statement = this.#statements.get(text) ?? this.db.prepare(text);
    this.#statements.set(text, statement);
    return statement;
  }
}
