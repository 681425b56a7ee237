import { isSameAgent } from "../../core/attention.js";
import type { Hit } from "../../core/conversation.js";
import type { Thread } from "../../core/thread.js";

export type Found = Thread & { matches: Hit[] };

/** The picker's rows: the threads that match what was typed, which of them is selected, and which are marked. */
export class Choices {
  query = "";
  matches: Thread[] = [];
  index = 0;
  /** What a search of the conversations gave for the query, by ref, best first. */
  found: Map<string, Found> | undefined;
  all: Thread[] = [];
  /** The thread that the user moved to or acted on. It outlasts rows that lack it, such as a first batch. */
  private chosen: Thread | undefined;
  private marks: Thread[] = [];
  private readonly searchTexts = new WeakMap<Thread, string>();

  /** With `alwaysSearches`, text is only ever looked for in the conversations. */
  constructor(private readonly alwaysSearches = false) {}

  get selected(): Thread | undefined {
    return this.matches[this.index];
  }

  /** Whether the rows should come from a search of the conversations. */
  get needsSearch(): boolean {
    return this.query.trim() !== "" && (this.found !== undefined || this.matches.length === 0);
  }

  /** The marked threads that are still there, also those that the text hides. */
  get marked(): Thread[] {
    if (this.marks.length === 0) return [];
    const rows = this.found ? new Set([...this.matches, ...this.all]) : this.all;
    return [...rows].filter((thread) => this.isMarked(thread));
  }

  isMarked(thread: Thread): boolean {
    return this.marks.some((one) => isSameAgent(one, thread));
  }

  /** Takes fresher rows, in their order. A selection that the user made stays on its thread, so no key acts on another. */
  replace(threads: Thread[]): void {
    this.all = threads;
    this.rematch();
  }

  showFound(found: Found[]): void {
    this.found = new Map(found.map((thread) => [thread.ref, thread]));
    this.rematch();
  }

  filter(query: string): void {
    const narrows = query.startsWith(this.query) && !this.found && !this.alwaysSearches;
    this.query = query;
    this.found = this.chosen = undefined;
    this.matches = this.matching(narrows ? this.matches : this.all);
    this.index = 0;
  }

  move(rows: number): void {
    this.index = Math.max(0, Math.min(this.matches.length - 1, this.index + rows));
    this.chosen = this.selected;
  }

  /** Selects a thread, now or when its row comes. Text that hides it is erased. */
  select(thread: Thread): void {
    if (this.query && !this.matches.some((one) => isSameAgent(one, thread))) this.filter("");
    this.chosen = thread;
    this.rematch();
  }

  toggleMark(): void {
    const { selected } = this;
    if (!selected) return;
    const others = this.marks.filter((one) => !isSameAgent(one, selected));
    this.marks = others.length < this.marks.length ? others : [...others, selected];
  }

  unmark(): void {
    this.marks = [];
  }

  private rematch(): void {
    this.matches = this.matching(this.all);
    // A title that comes later, as from a slow host, ends the search.
    if (this.matches.length > 0) this.found = undefined;
    const { chosen, found } = this;
    if (found) {
      const current = new Map(this.all.filter(({ ref }) => found.has(ref)).map((thread) => [thread.ref, thread]));
      this.matches = [...found.values()].map((thread) => current.get(thread.ref) ?? thread);
    }
    if (!chosen) {
      this.index = 0;
      return;
    }
    const byRef = this.matches.findIndex(({ ref }) => ref === chosen.ref);
    const kept = byRef >= 0 ? byRef : this.matches.findIndex((thread) => isSameAgent(thread, chosen));
    // The row that takes the place of one that is gone is selected in its stead.
    this.index = kept >= 0 ? kept : Math.max(0, Math.min(this.index, this.matches.length - 1));
    if (kept >= 0) this.chosen = this.selected;
  }

  private matching(threads: Thread[]): Thread[] {
    const words = fold(this.query).split(/\s+/).filter(Boolean);
    if (words.length === 0) return threads;
    if (this.alwaysSearches) return [];
    return threads.filter((thread) => {
      const text = this.searchText(thread);
      return words.every((word) => text.includes(word));
    });
  }

  private searchText(thread: Thread): string {
    let text = this.searchTexts.get(thread);
    if (text === undefined) {
      const { name, title, host, sandbox, harness, directory, branch, state, activity, id } = thread;
      const marks = (["interrupted", "unread", "pinned"] as const).filter((mark) => thread[mark]);
      text = fold([name, title, host, sandbox, harness, directory, branch, state, activity, ...marks, id].join(" "));
      this.searchTexts.set(thread, text);
    }
    return text;
  }
}

function fold(text: string): string {
  return text.normalize().toLowerCase();
}
