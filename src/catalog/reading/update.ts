import type Database from "better-sqlite3";
import type { Batch } from "../../hosts/transcript-replies.js";
import { KIND_SPAN, PASSAGE_KINDS, THREAD_SPAN } from "./schema.js";
import { toIndexed } from "./terms.js";

/** A thread that has changed since it was last read. */
export interface Stale {
  rowId: number;
  store: string;
  id: string;
  stamp: string;
  cursor: string | null;
}

const MAX_CURSOR_LENGTH = 16_384;
const INSERT_PASSAGE = "INSERT INTO passages (rowid, text, atMs) VALUES (?, ?, ?)";

/** Gives each of a host's threads its row and its title in the index, and drops text that is no longer wanted there. */
export function enrol(db: Database.Database, host: string, withText: boolean): void {
  type Behind = { rowId: number; title: string | null; hadText: number | null };
  const behind = db.prepare<[object], Behind>(
    `SELECT threads.rowId, threads.title, withText AS hadText FROM threads LEFT JOIN indexed ON thread = threads.rowId
     WHERE host = @host AND (withText IS NOT @withText OR indexed.title IS NOT threads.title) ORDER BY threads.rowId`,
  );
  const wanted = { host, withText: Number(withText) };
  if (!behind.get(wanted)) return;
  const drop = db.prepare("DELETE FROM indexed WHERE thread = ?");
  const dropTitle = db.prepare("DELETE FROM passages WHERE rowid = ?");
  const add = db.prepare(
    "INSERT INTO indexed (thread, withText, title) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET title = excluded.title",
  );
  const addTitle = db.prepare(INSERT_PASSAGE);
  const update = db.transaction(() => {
    for (const { rowId, title, hadText } of behind.all(wanted)) {
      if (hadText === wanted.withText) dropTitle.run(BigInt(rowId * THREAD_SPAN));
      else if (hadText !== null) drop.run(rowId);
      add.run(rowId, wanted.withText, title);
      if (withText && title) addTitle.run(BigInt(rowId * THREAD_SPAN), toIndexed(title), null);
    }
  });
  update.immediate();
}

/** In the order in which FTS5 takes them fastest. */
export function staleThreads(db: Database.Database, host: string): Stale[] {
  const sql = `SELECT thread AS rowId, store, id, threads.stamp, cursor FROM threads JOIN indexed ON thread = threads.rowId
               WHERE host = ? AND indexed.stamp IS NOT threads.stamp ORDER BY thread`;
  return db.prepare<[string], Stale>(sql).all(host);
}

/**
 * A function that adds batches to the index, in one transaction a call.
 *
 * A thread has no cursor between its first batch and its last, so an interrupted one is read again from its start.
 * When two commands read one thread at once, the batches of one of them are dropped.
 */
export function batchWriter(db: Database.Database): (batches: [Stale, Batch][]) => void {
  const writer = crypto.randomUUID();
  type State = { cursor: string | null; writer: string | null; passages: number; withText: number };
  const stateOf = db.prepare<[number], State>("SELECT * FROM indexed WHERE thread = ?");
  const setState = db.prepare("UPDATE indexed SET stamp = ?, cursor = ?, writer = ?, passages = ? WHERE thread = ?");
  const dropPassages = db.prepare("DELETE FROM passages WHERE rowid > ? AND rowid < ?");
  const dropRest = ["spends", "bills", "touched"].map((table) => db.prepare(`DELETE FROM ${table} WHERE thread = ?`));
  const addPassage = db.prepare(INSERT_PASSAGE);
  const addSpend = db.prepare(
    `INSERT INTO spends VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
     input = max(input, excluded.input), output = max(output, excluded.output),
     cacheRead = max(cacheRead, excluded.cacheRead), cacheWrite = max(cacheWrite, excluded.cacheWrite),
     costUsd = coalesce(max(costUsd, excluded.costUsd), costUsd, excluded.costUsd)`,
  );
  const addBill = db.prepare("INSERT OR REPLACE INTO bills VALUES (?, ?, ?, ?, ?)");
  const addFile = db.prepare("INSERT OR IGNORE INTO touched VALUES (?, ?)");

  function write({ rowId, stamp, cursor }: Stale, batch: Batch): void {
    const state = stateOf.get(rowId);
    const follows = state?.writer === writer || (cursor !== null && state?.cursor === cursor);
    if (!state || !(batch.restart || follows)) return;
    const first = rowId * THREAD_SPAN;
    if (batch.restart) {
      if (state.passages > 0) dropPassages.run(BigInt(first), BigInt(first + THREAD_SPAN));
      for (const drop of dropRest) drop.run(rowId);
    }
    let number = batch.restart ? 0 : state.passages;
    for (const [kind, text, atMs] of state.withText ? batch.passages : []) {
      if ((number + 1) * KIND_SPAN >= THREAD_SPAN) break;
      addPassage.run(BigInt(first + ++number * KIND_SPAN + PASSAGE_KINDS.indexOf(kind)), toIndexed(text), atMs);
    }
    for (const spend of batch.spends) addSpend.run(rowId, spend);
    for (const bill of batch.bills) addBill.run(rowId, bill);
    for (const path of batch.files) addFile.run(rowId, path);
    const next = batch.cursor && JSON.stringify(batch.cursor);
    if (next) setState.run(stamp, next.length > MAX_CURSOR_LENGTH ? null : next, null, number, rowId);
    else setState.run(null, null, writer, number, rowId);
  }

  return db.transaction((batches: [Stale, Batch][]) => {
    for (const [thread, batch] of batches) write(thread, batch);
  }).immediate;
}
