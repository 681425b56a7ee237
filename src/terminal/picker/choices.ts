import type { Thread } from "../../core/thread.js";

/** The picker's rows: the threads that match what was typed, most urgent first, and which of them is selected. */
export class Choices {
  query = "";
  matches: Thread[] = [];
  index = 0;
  private all: Thread[] = [];
  /** The ref that the user moved to. It outlasts rows that lack it, such as the first batch of a refresh. */
  private chosen: string | undefined;
  private readonly searchTexts = new WeakMap<Thread, string>();

  get total(): number {
    return this.all.length;
  }

  get selected(): Thread | undefined {
    return this.matches[this.index];
  }

  /** Takes fresher rows. A selection that the user made stays on its thread, so that no key acts on another. */
  replace(threads: Thread[]): void {
    this.all = threads.toSorted(
      (a, b) => urgency(b) - urgency(a) || (a.updatedAt < b.updatedAt ? 1 : a.updatedAt > b.updatedAt ? -1 : 0),
    );
    this.matches = this.matching(this.all);
    const kept = this.chosen === undefined ? 0 : this.matches.findIndex(({ ref }) => ref === this.chosen);
    this.index = Math.max(0, kept);
  }

  filter(query: string): void {
    const narrows = query.startsWith(this.query);
    this.query = query;
    this.matches = this.matching(narrows ? this.matches : this.all);
    this.index = 0;
    this.chosen = undefined;
  }

  move(rows: number): void {
    this.index = Math.max(0, Math.min(this.matches.length - 1, this.index + rows));
    this.chosen = this.selected?.ref;
  }

  private matching(threads: Thread[]): Thread[] {
    const words = fold(this.query).split(/\s+/).filter(Boolean);
    if (words.length === 0) return threads;
    return threads.filter((thread) => {
      const text = this.searchText(thread);
      return words.every((word) => text.includes(word));
    });
  }

  private searchText(thread: Thread): string {
    let text = this.searchTexts.get(thread);
    if (text === undefined) {
      const { title, host, sandbox, harness, directory, branch, state, activity, id } = thread;
      const mark = thread.interrupted ? "interrupted" : "";
      text = fold([title, host, sandbox, harness, directory, branch, state, activity, mark, id].join(" "));
      this.searchTexts.set(thread, text);
    }
    return text;
  }
}

function urgency({ state, activity, interrupted }: Thread): number {
  if (activity === "waiting") return 3;
  if (state !== "saved") return 2;
  return interrupted ? 1 : 0;
}

function fold(text: string): string {
  return text.normalize().toLowerCase();
}
