import type Database from "better-sqlite3";
import type { Hit } from "../../core/conversation.js";
import { iso } from "../to-thread.js";
import { excerpt, HIT_END, HIT_START } from "./excerpt.js";
import { KIND_SPAN, PASSAGE_KINDS, THREAD_SPAN } from "./schema.js";
import type { Term } from "./terms.js";

/** How well a thread answers a query, and what each of its best passages adds to that, by rowid. */
export interface Rank {
  score: number;
  passages: Map<number, number>;
}

const WEIGHTS = { title: 3, prompt: 1.5, message: 1 };
const MAX_MATCHES = 3;

/** The threads that hold every term, in whichever passages. `bonus` only adds to their scores. */
export function rankThreads(db: Database.Database, terms: Term[], bonus: Term | null): Map<number, Rank> {
  let ranks: Map<number, Rank> | undefined;
  for (const term of bonus ? [...terms, bonus] : terms) {
    if (ranks?.size === 0) break;
    const found = new Map<number, Rank>(term === bonus ? ranks : []);
    for (const [passage, relevance, hits] of bestPassages(db, term)) {
      const thread = Math.floor(passage / THREAD_SPAN);
      const rank = ranks ? ranks.get(thread) : (found.get(thread) ?? { score: 0, passages: new Map() });
      if (!rank) continue;
      const score = -relevance * WEIGHTS[kindOf(passage)] * (1 + Math.log(hits) / 5);
      rank.score += score;
      rank.passages.set(passage, score + (rank.passages.get(passage) ?? 0));
      found.set(thread, rank);
    }
    ranks = found;
  }
  return ranks ?? new Map();
}

/** For each thread and kind of passage: the best one's rowid, its BM25 (lower is better), and how many match. */
function bestPassages(db: Database.Database, { phrase, literal }: Term): [number, number, number][] {
  const conditions = [phrase && "passages MATCH @phrase", literal && "instr(lower(text), lower(@literal))"];
  const sql = `SELECT rowid, min(${phrase ? "rank" : "-1"}), count(*) FROM passages
               WHERE ${conditions.filter(Boolean).join(" AND ")} GROUP BY rowid / ${THREAD_SPAN}, rowid % ${KIND_SPAN}`;
  return db.prepare<[object], [number, number, number]>(sql).raw().all({ phrase, literal });
}

/** The best few excerpts of each rank, in the order of the conversation. */
export function findMatches(db: Database.Database, terms: Term[], ranks: Rank[]): Hit[][] {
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
  // Without the plus sign, SQLite would run the whole match once for each rowid.
  const marked = "SELECT rowid, highlight(passages, 0, ?, ?), atMs FROM passages WHERE passages MATCH ? AND +rowid";
  if (anyPhrase) collect(marked, HIT_START, HIT_END, anyPhrase);
  if (literals.length > 0) collect("SELECT rowid, text, atMs FROM passages WHERE rowid");
  return chosen.map((passages) => passages.flatMap((passage) => matches.get(passage) ?? []));
}

function kindOf(passage: number): Hit["kind"] {
  return PASSAGE_KINDS[passage % KIND_SPAN] ?? "message";
}
