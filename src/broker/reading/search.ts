import { findMatches, rankThreads } from "../../catalog/reading/matches.js";
import { parseQuery, wholePhrase } from "../../catalog/reading/terms.js";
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

/** The threads whose title, prompts and replies hold all the words of `query` between them. */
export async function searchThreads(
  broker: Broker,
  query: string,
  options: ListOptions & IndexOptions = {},
): Promise<SearchResult> {
  const terms = parseQuery(query);
  if (terms.length === 0) throw new Refusal("bad_usage", "There is nothing to search for.", { kind: "give_words" });
  return withIndex(broker, async () => {
    const refreshed = await refreshIndex(broker, options);
    const [{ db }, settings] = await Promise.all([broker.catalog(), broker.settings()]);
    for (const host of options.hosts?.filter((name) => settings.hosts[name]?.index === false) ?? []) {
      refreshed.warnings.push(`${host}: it is not searched, since config.toml sets index = false for it.`);
    }
    const ranks = rankThreads(db, terms, terms.length > 1 ? { phrase: wholePhrase(query), literal: null } : null);
    const selected = await readCatalog(broker, refreshed.hosts, { ...options, limit: undefined }, [...ranks.keys()]);
    const best = selected
      .flatMap(({ rowId, thread }) => {
        const rank = ranks.get(rowId ?? 0);
        return rank ? { thread, rank } : [];
      })
      .sort((a, b) => b.rank.score - a.rank.score)
      .slice(0, options.limit);
    const matches = findMatches(
      db,
      terms,
      best.map(({ rank }) => rank),
    );
    const threads = best.map(({ thread }, index) => ({ ...thread, matches: matches[index] ?? [] }));
    return { ...refreshed, threads, total: selected.length };
  });
}
