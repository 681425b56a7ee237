import { toMooringError } from "../../core/errors.js";
import type { Listing, Thread } from "../../core/thread.js";
import { Canvas } from "./canvas.js";
import { Choices, type Found } from "./choices.js";
import { type Action, actionOf, helpLines } from "./commands.js";
import { type Dialog, Page } from "./dialogs.js";
import { drawFrame, type Preview, pageRows } from "./frame.js";
import { editLine, type Key, rowsMovedBy } from "./keys.js";
import type { Line } from "./lines.js";
import { type PreviewSource, Previews } from "./previews.js";

/** What the picker is joined to. */
export interface PickerSource {
  preview: PreviewSource;
  search(words: string, signal: AbortSignal): Promise<Found[]>;
  /** Carries out a key. A failure becomes a notice. */
  act(action: Action | "refresh"): Promise<void>;
}

/** A pause in typing this long starts a search. */
const SEARCH_AFTER_MS = 250;
/** Ages are in minutes. */
const CLOCK_MS = 20_000;
const SPEAKERS = { title: "title  ", prompt: "you    ", message: "agent  ", tool: "tool   " };

/** The list of threads on the terminal. It reads keys and draws; what the keys do to a thread is up to its source. */
export class Picker {
  readonly choices: Choices;
  hosts: Listing["hosts"] = [];
  /** Resolves when the user leaves, or `close` is called. */
  readonly closed: Promise<void>;
  close = (): void => {};
  private readonly canvas = new Canvas(
    (key) => this.press(key),
    () => this.redraw(),
  );
  private readonly previews: Previews;
  private notice: Line | undefined;
  private dialog: { shown: Dialog; answer(value: unknown): void } | undefined;
  /** Something that the next screen depends on is under way. Meanwhile the only keys are those that cancel it. */
  private blocking: AbortController | undefined;
  private searching: { query: string; cancel: AbortController; timer: NodeJS.Timeout } | undefined;
  private drawing: NodeJS.Immediate | undefined;
  private readonly clock = setInterval(() => this.redraw(), CLOCK_MS).unref();

  constructor(
    private readonly source: PickerSource,
    searched?: { words: string; found: Found[] },
  ) {
    this.choices = new Choices(searched !== undefined);
    if (searched) {
      this.choices.filter(searched.words);
      this.choices.showFound(searched.found);
    }
    this.previews = new Previews(source.preview, () => this.redraw());
    this.closed = new Promise((resolve) => {
      this.close = () => {
        clearInterval(this.clock);
        this.blocking?.abort();
        this.cancelSearch();
        this.previews.of(undefined);
        this.canvas.close();
        resolve();
      };
    });
    this.canvas.show();
    this.redraw();
  }

  update({ threads, hosts }: Listing): void {
    const hasJoined = hosts.some(({ status }, at) => status === "ok" && this.hosts[at]?.status !== "ok");
    this.choices.replace(threads);
    this.hosts = hosts;
    if (hasJoined) this.searchAgain();
    this.redraw();
  }

  /** Shows a notice until the next key. */
  tell(text: string, tone: Line["tone"] = "bold"): void {
    this.notice = text ? { text, tone } : undefined;
    this.redraw();
  }

  /** Gives the dialog's answer, or null if the user closes it. */
  ask<Answer>(dialog: Dialog<Answer>): Promise<Answer | null> {
    this.redraw();
    return new Promise((answer) => {
      this.dialog = { shown: dialog, answer };
    });
  }

  /** Waits for `work` with a notice. Gives null if the user cancels it, which aborts its signal. */
  async wait<Result>(notice: string, work: (signal: AbortSignal) => Promise<Result>): Promise<Result | null> {
    const blocking = new AbortController();
    this.blocking = blocking;
    this.previews.of(undefined);
    // Work that is done at once shows nothing, and loses no time to drawing.
    const timer = setTimeout(() => this.tell(`${notice} Esc cancels.`, "dim"), SEARCH_AFTER_MS);
    try {
      return await work(blocking.signal);
    } catch (error) {
      if (blocking.signal.aborted) return null;
      throw error;
    } finally {
      clearTimeout(timer);
      this.blocking = undefined;
      this.tell("");
    }
  }

  /** Gives the screen and the keys to `work`, and then comes back. With `staysRaw`, no key is echoed in between. */
  async away<Result>(work: () => Promise<Result>, { staysRaw = false } = {}): Promise<Result> {
    this.previews.of(undefined);
    this.canvas.hide(staysRaw);
    try {
      return await work();
    } finally {
      this.canvas.show();
      this.redraw();
    }
  }

  /** Searches again, if the rows are those of a search. They stay until the new ones come. */
  searchAgain(): void {
    this.cancelSearch();
    if (this.choices.needsSearch) this.search(this.choices.query);
  }

  private press(key: Key): void {
    const cancels = key.name === "esc" || key.name === "^c" || key.name === "^g";
    if (this.blocking) {
      if (cancels) this.blocking.abort();
      return;
    }
    this.notice = undefined;
    const { dialog } = this;
    if (dialog) {
      const answer = cancels ? null : dialog.shown.press(key);
      if (answer !== undefined) {
        this.dialog = undefined;
        dialog.answer(answer);
      }
    } else if (cancels) this.back(key);
    else this.pressInList(key);
    if (!this.blocking) this.redraw();
  }

  private back({ name }: Key): void {
    const { choices } = this;
    if (name === "esc" && choices.marked.length > 0) choices.unmark();
    else if (name === "esc" && choices.query) choices.filter("");
    else this.close();
  }

  private pressInList(key: Key): void {
    const { choices } = this;
    const action = key.name === "^r" ? "refresh" : actionOf(key.name);
    const query = editLine(choices.query, key);
    const rows = rowsMovedBy(key, pageRows(this.canvas.size));
    if (action) {
      choices.move(0);
      this.source.act(action).catch((error: unknown) => this.tellFailure(error));
    } else if (key.name === "text" && key.text === "?" && choices.query === "") {
      void this.ask(new Page("Keys", helpLines()));
    } else if (key.name === "tab" || key.name === "backtab") {
      choices.toggleMark();
      choices.move(key.name === "tab" ? 1 : -1);
    } else if (query !== undefined && query !== choices.query) choices.filter(query);
    else if (rows !== 0) choices.move(rows);
  }

  tellFailure(error: unknown): void {
    const { message, hint } = toMooringError(error);
    this.tell(hint ? `${message}\n${hint.replace(/^/gm, "  ")}` : message, "red");
  }

  /** Draws once for a whole burst of keys and answers. */
  private redraw(): void {
    this.drawing ??= setImmediate(() => {
      this.drawing = undefined;
      if (!this.canvas.isShown) return;
      this.keepSearching();
      const { choices, hosts, notice, canvas } = this;
      const preview = this.previewOf(choices.selected);
      const scene = { choices, hosts, notice, preview, dialog: this.dialog?.shown, colour: canvas.hasColour };
      canvas.draw(drawFrame(scene, canvas.size));
    });
  }

  private previewOf(thread: Thread | undefined): Preview {
    const hits = thread && this.choices.found?.get(thread.ref)?.matches;
    if (!hits) return this.previews.of(thread);
    this.previews.of(undefined);
    const lines = hits.map(({ kind, text, highlights }) => ({
      label: SPEAKERS[kind],
      text: highlights.reduceRight(
        (rest, [start, end]) => `${rest.slice(0, start)}«${rest.slice(start, end)}»${rest.slice(end)}`,
        text,
      ),
    }));
    return { lines };
  }

  private keepSearching(): void {
    const { query, needsSearch, found } = this.choices;
    if (this.searching && (!needsSearch || this.searching.query !== query)) this.cancelSearch();
    if (needsSearch && !found && !this.searching) this.search(query);
  }

  private search(query: string): void {
    const cancel = new AbortController();
    const show = (found: Found[]): void => {
      if (cancel.signal.aborted || this.choices.query !== query) return;
      this.searching = undefined;
      this.choices.showFound(found);
      this.redraw();
    };
    const fail = (error: unknown): void => {
      if (!cancel.signal.aborted) this.tellFailure(error);
      show([]);
    };
    const timer = setTimeout(() => this.source.search(query, cancel.signal).then(show, fail), SEARCH_AFTER_MS);
    this.searching = { query, cancel, timer };
  }

  private cancelSearch(): void {
    this.searching?.cancel.abort();
    clearTimeout(this.searching?.timer);
    this.searching = undefined;
  }
}
