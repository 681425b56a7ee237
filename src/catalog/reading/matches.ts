import type Database from "better-sqlite3";
import type { Hit } from "../../core/conversation.js";
import { iso } from "../to-thread.js";
import { excerpt, HIT_END, HIT_START } from "./excerpt.js";
import { KIND_SPAN, PASSAGE_KINDS, THREAD_SPAN } from "./schema.js";
import type { Term } from "./terms.js";

export interface Query {
  terms: Term[];
  /** Only adds to the score of a thread that holds it. */
  bonus: Term | null;
  withTools: boolean;
}

/** Among a thread's passages of one kind that hold a term: the best, how well it fits, and how many there are. */
interface Best {
  term: Term;
  passage: number;
  fit: number;
  count: number;
}

/** How well a thread answers a query, and what each of its best passages adds to that, by rowid. */
export interface Rank {
  score: number;
  passages: Map<number, number>;
}

const WEIGHTS = { title: 3, prompt: 1.5, message: 1, tool: 1 };
const MAX_MATCHES = 3;
const USUAL_LENGTH = 300;

// BM25's term frequency, with its usual constants. FTS5's own `rank` depends on all else that is indexed, and would
// give another order while the index is still being built.
const TIMES = "max(1, (length(text) - length(replace(lower(text), @word, ''))) / length(@word))";
const FIT = `2.2 / (1 + 1.2 * (0.25 + 0.75 * length(text) / ${USUAL_LENGTH}) / ${TIMES})`;

/** By their rows, the threads that hold every term, in whichever passages. */
export function findThreads(db: Database.Database, { terms, bonus, withTools }: Query): Map<number, Best[]> {
  let threads: Map<number, Best[]> | undefined;
  const sought = bonus ? [...terms, bonus] : terms;
  for (const term of sought) {
    if (threads?.size === 0) break;
    const found = new Map<number, Best[]>(term === bonus ? threads : []);
    for (const best of tables(withTools).flatMap((table) => bestPassages(db, table, term))) {
      const thread = Math.floor(best.passage / THREAD_SPAN);
      const earlier = threads ? threads.get(thread) : (found.get(thread) ?? []);
      if (!earlier) continue;
      earlier.push(best);
      found.set(thread, earlier);
    }
    threads = found;
  }
  return threads ?? new Map();
}

/** The rank of each of the threads that were found. A term counts for more, the rarer it is among them. */
export function rankThreads(threads: Best[][]): Rank[] {
  const counts = new Map<Term, number>();
  for (const { term, count } of threads.flat()) counts.set(term, count + (counts.get(term) ?? 0));
  const commonest = Math.max(...counts.values());
  return threads.map((thread) => {
    const rank: Rank = { score: 0, passages: new Map() };
    for (const { term, passage, fit, count } of thread) {
      const rarity = Math.log(1 + commonest / (counts.get(term) ?? 1));
      const score = fit * rarity * WEIGHTS[kindOf(passage)] * (1 + Math.log(count) / 5);
      rank.score += score;
      rank.passages.set(passage, score + (rank.passages.get(passage) ?? 0));
    }
    return rank;
  });
}

function bestPassages(db: Database.Database, table: string, term: Term): Best[] {
  const { phrase, literal, word } = term;
  const conditions = [phrase && `${table} MATCH @phrase`, literal && "instr(lower(text), lower(@literal))"];
  const sql = `SELECT rowid, max(${FIT}), count(*) FROM ${table}
               WHERE ${conditions.filter(Boolean).join(" AND ")} GROUP BY rowid / ${THREAD_SPAN}, rowid % ${KIND_SPAN}`;
  const rows = db.prepare<[object], [number, number, number]>(sql).raw();
  return rows
    .all({ phrase, literal, word: word.toLowerCase() || " " })
    .map(([passage, fit, count]) => ({ term, passage, fit, count }));
}

/** The best few excerpts of each rank, in the order of the conversation. */
export function findMatches(db: Database.Database, { terms, withTools }: Query, ranks: Rank[]): Hit[][] {
  const chosen = ranks.map(({ passages }) =>
    [...passages]
      .sort(([, a], [, b]) => b - a)
      .slice(0, MAX_MATCHES)
      .map(([passage]) => passage)
      .sort((a, b) => a - b),
  );
  const literals = terms.flatMap(({ phrase, literal }) => (!phrase && literal) || []);
  const matches = new Map<number, Hit>();
  const collect = (sql: string, ...values: string[]): void => {
    const missing = JSON.stringify(chosen.flat().filter((passage) => !matches.has(passage)));
    const rows = db.prepare<string[], [number, string, number | null]>(`${sql} IN (SELECT value FROM json_each(?))`);
    for (const [passage, text, atMs] of rows.raw().iterate(...values, missing)) {
      matches.set(passage, { kind: kindOf(passage), ...excerpt(text, literals), at: atMs === null ? null : iso(atMs) });
    }
  };
  const anyPhrase = terms.flatMap(({ phrase }) => phrase ?? []).join(" OR ");
  for (const table of tables(withTools)) {
    // Without the plus sign, SQLite would run the whole match once for each rowid.
    const marked = `SELECT rowid, highlight(${table}, 0, ?, ?), atMs FROM ${table} WHERE ${table} MATCH ? AND +rowid`;
    if (anyPhrase) collect(marked, HIT_START, HIT_END, anyPhrase);
    if (literals.length > 0) collect(`SELECT rowid, text, atMs FROM ${table} WHERE rowid`);
  }
  return chosen.map((passages) => passages.flatMap((passage) => matches.get(passage) ?? []));
}

function tables(withTools: boolean): string[] {
  return withTools ? ["passages", "toolPassages"] : ["passages"];
}

function kindOf(passage: number): Hit["kind"] {
  return PASSAGE_KINDS[passage % KIND_SPAN] ?? "message";
}
