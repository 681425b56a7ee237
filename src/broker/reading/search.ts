import { findMatches, findThreads, rankThreads } from "../../catalog/reading/matches.js";
import { DEPTH } from "../../catalog/reading/schema.js";
import { parseQuery, piecesOf, wholePhrase } from "../../catalog/reading/terms.js";
import type { Hit } from "../../core/conversation.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { type ListOptions, type Refreshed, readCatalog } from "../threads/list.js";
import { type IndexOptions, refreshIndex, withIndex } from "./indexing.js";

export interface FoundThread extends Thread {
  matches: Hit[];
}

export interface SearchResult extends Refreshed {
  /** Best first. */
  threads: FoundThread[];
  /** How many there are without the limit. */
  total: number;
}

export interface SearchOptions extends ListOptions, IndexOptions {
  /** Also look in the commands that agents ran and the paths of the files that they read or wrote. */
  tools?: boolean;
}

/** The threads whose title, prompts and replies hold all the words between them. */
export async function searchThreads(broker: Broker, words: string, options: SearchOptions = {}): Promise<SearchResult> {
  const terms = parseQuery(words);
  if (terms.length === 0) throw new Refusal("bad_usage", "There is nothing to search for.", { kind: "give_words" });
  const query = { terms, bonus: terms.length > 1 ? wholePhrase(words) : null, withTools: options.tools === true };
  const need = { depth: query.withTools ? DEPTH.tools : DEPTH.text, words: terms.flatMap(piecesOf) };
  return withIndex(broker, async () => {
    const { refreshed, passedOver } = await refreshIndex(broker, options, need);
    const [{ db }, settings] = await Promise.all([broker.catalog(), broker.settings()]);
    for (const host of options.hosts?.filter((name) => settings.hosts[name]?.index === false) ?? []) {
      refreshed.warnings.push(`${host}: it is not searched, since config.toml sets index = false for it.`);
    }
    const found = findThreads(db, query);
    const rowIds = [...found.keys()].filter((rowId) => !passedOver.has(rowId));
    const selected = await readCatalog(broker, refreshed.hosts, { ...options, limit: undefined }, rowIds);
    const ranks = rankThreads(selected.map(({ rowId }) => found.get(rowId ?? 0) ?? []));
    const best = selected
      .flatMap(({ thread }, index) => (ranks[index] ? { thread, rank: ranks[index] } : []))
      .sort((a, b) => b.rank.score - a.rank.score)
      .slice(0, options.limit);
    const matches = findMatches(
      db,
      query,
      best.map(({ rank }) => rank),
    );
    const threads = best.map(({ thread }, index) => ({ ...thread, matches: matches[index] ?? [] }));
    return { ...refreshed, threads, total: selected.length };
  });
}
