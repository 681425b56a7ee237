import type Database from "better-sqlite3";
import type { Batch } from "../../protocol/transcript.js";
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

/**
 * A host's threads that have to be read, in the order in which FTS5 takes them fastest. Their titles are indexed at
 * once, and text that is no longer wanted from the host is dropped.
 */
export function findStale(db: Database.Database, host: string, withText: boolean): Stale[] {
  type Behind = Stale & { title: string | null; oldTitle: string | null; hadText: number | null };
  const wantsText = Number(withText);
  const query = db.prepare<[string, number], Behind>(
    `SELECT threads.rowId, store, id, threads.stamp, cursor, threads.title, indexed.title AS oldTitle, withText AS hadText
     FROM threads LEFT JOIN indexed ON thread = threads.rowId
     WHERE host = ? AND (indexed.stamp IS NOT threads.stamp OR withText IS NOT ?) ORDER BY +threads.rowId`,
  );
  const isEnrolled = ({ title, oldTitle, hadText }: Behind): boolean => hadText === wantsText && title === oldTitle;
  // The first that is not enrolled ends the look, so that a large store's rows are not held twice.
  const stale: Behind[] = [];
  for (const thread of query.iterate(host, wantsText)) {
    stale.push(thread);
    if (!isEnrolled(thread)) break;
  }
  if (stale.every(isEnrolled)) return stale;

  const drop = db.prepare("DELETE FROM indexed WHERE thread = ?");
  const dropTitle = db.prepare("DELETE FROM passages WHERE rowid = ?");
  const add = db.prepare(
    "INSERT INTO indexed (thread, withText, title) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET title = excluded.title",
  );
  const addTitle = db.prepare(INSERT_PASSAGE);
  const enrol = db.transaction(() => {
    // Asked again, since another command may have got here first.
    const current = query.all(host, wantsText);
    for (const thread of current.filter((one) => !isEnrolled(one))) {
      const { rowId, title, hadText } = thread;
      if (hadText === wantsText) dropTitle.run(BigInt(rowId * THREAD_SPAN));
      else if (hadText !== null) {
        drop.run(rowId);
        thread.cursor = null;
      }
      add.run(rowId, wantsText, title);
      if (withText && title) addTitle.run(BigInt(rowId * THREAD_SPAN), toIndexed(title), null);
    }
    return current;
  });
  return enrol.immediate();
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
