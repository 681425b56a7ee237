import { DEPTH } from "../../catalog/reading/schema.js";
import type { Reading, Stale } from "../../catalog/reading/update.js";

/** What an answer needs of the index. */
export interface Need {
  depth: number;
  /** Given by a search: a thread that cannot hold all of these is not needed at all. */
  words?: string[];
}

export interface Planned extends Omit<Stale, "depth">, Reading {
  /** It is read only if it may hold the search's words. */
  isSifted: boolean;
}

/** So many threads are indexed in the time of a login. */
const FEW = 300;
const GROWTH = 3;

/**
 * How to read each of a host's stale threads. A thread that is in the index is kept up to date. Of the others, a few
 * are read with their text, and of many only what the answer needs. Each search adds the newest of those, more each
 * time, so that the index is soon whole although no one search waits for all of it.
 */
export function planReading(stale: Stale[], need: Need, keepsText: boolean, countIndexed: () => number): Planned[] {
  const isIndexed = ({ depth }: Stale): boolean => depth !== null && depth >= need.depth;
  const unread = stale.filter((thread) => !isIndexed(thread));
  const allowance = unread.length <= FEW ? FEW : need.words ? FEW + GROWTH * countIndexed() : 0;
  const whole = new Set(unread.sort((a, b) => b.updatedMs - a.updatedMs).slice(0, allowance));
  const wholeDepth = Math.max(need.depth, keepsText ? DEPTH.text : DEPTH.files);
  return stale.map((thread) => {
    if (isIndexed(thread)) return { ...thread, depth: thread.depth ?? need.depth, isSifted: false };
    const isWhole = whole.has(thread);
    return { ...thread, cursor: null, depth: isWhole ? wholeDepth : need.depth, isSifted: !isWhole && !!need.words };
  });
}
