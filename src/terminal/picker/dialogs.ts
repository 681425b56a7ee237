import type { WindowSize } from "../../core/attachment.js";
import type { Question } from "../../core/question.js";
import { editLine, type Key, rowsMovedBy } from "./keys.js";
import { cut, type Line, widthOf, wrap, wrapLines } from "./lines.js";

/** What takes the preview's place, and the keys, until it is answered. Esc closes any of them. */
export interface Dialog<Answer = unknown> {
  readonly title: string;
  /** For the last row. */
  readonly keys: string[];
  /** No more lines than `room` has rows. */
  draw(room: WindowSize): { lines: Line[]; cursor?: { row: number; col: number } };
  /** Null closes it with no answer. Nothing leaves it open. */
  press(key: Key): Answer | null | undefined;
}

/** Text of any length, to scroll through. */
export class Page implements Dialog<never> {
  private first = 0;
  private rows = 1;
  private wrapped: { cols: number; lines: Line[] } = { cols: 0, lines: [] };

  constructor(
    readonly title: string,
    private readonly lines: Line[],
  ) {}

  get keys(): string[] {
    const { length } = this.wrapped.lines;
    const position = `lines ${this.first + 1}-${Math.min(length, this.first + this.rows)} of ${length}`;
    return length > this.rows ? [position, "↑↓ space scroll", "esc back"] : ["esc back"];
  }

  /** Whether some of it is out of sight. */
  get isCut(): boolean {
    return this.wrapped.lines.length > this.rows;
  }

  draw({ rows, cols }: WindowSize): { lines: Line[] } {
    if (cols !== this.wrapped.cols) this.wrapped = { cols, lines: wrapLines(this.lines, cols) };
    this.rows = rows;
    this.first = Math.max(0, Math.min(this.first, this.wrapped.lines.length - rows));
    return { lines: this.wrapped.lines.slice(this.first, this.first + rows) };
  }

  press(key: Key): null | undefined {
    if (key.name === "enter" || (key.name === "text" && "q?".includes(key.text))) return null;
    const asInLess = { " ": "pagedown", b: "pageup", j: "down", k: "up", g: "home", G: "end" }[key.text];
    const moved = this.first + rowsMovedBy({ ...key, name: asInLess ?? key.name }, this.rows);
    this.first = Math.max(0, Math.min(moved, this.wrapped.lines.length - this.rows));
  }
}

export class Confirmation implements Dialog<true> {
  readonly keys = ["y yes", "n no"];

  constructor(
    readonly title: string,
    private readonly lines: string[],
  ) {}

  draw({ rows }: WindowSize): { lines: Line[] } {
    const shown = this.lines.length > rows ? this.lines.slice(0, Math.max(0, rows - 1)) : this.lines;
    const more = shown.length < this.lines.length ? [`and ${this.lines.length - shown.length} more`] : [];
    return { lines: [...shown, ...more].map((text) => ({ text })) };
  }

  press({ name, text }: Key): true | null | undefined {
    if (name === "text" && text.toLowerCase() === "y") return true;
    return name === "enter" || name === "text" ? null : undefined;
  }
}

export interface Field {
  label: string;
  value: string;
  /** Shown while it is empty. */
  hint: string;
}

/** Answers with the fields' values, in order. */
export class Form implements Dialog<string[]> {
  readonly keys: string[];
  private at = 0;

  constructor(
    readonly title: string,
    private readonly fields: Field[],
    verb: string,
  ) {
    this.keys = [`enter ${verb}`, ...(fields.length > 1 ? ["tab next field"] : []), "^U erase", "esc cancel"];
  }

  draw({ rows, cols }: WindowSize): ReturnType<Dialog["draw"]> {
    const labelCols = Math.max(...this.fields.map(({ label }) => label.length)) + 4;
    const shown = ({ value }: Field): string => cut(value, cols - labelCols - 1, "start");
    const lines = this.fields.map((field, at): Line => {
      const text = `${at === this.at ? ">" : " "} ${field.label}`.padEnd(labelCols) + (shown(field) || field.hint);
      return { text, tone: field.value ? undefined : "dim" };
    });
    const first = Math.max(0, this.at + 1 - rows);
    const col = labelCols + widthOf(this.fields.map(shown)[this.at] ?? "");
    return { lines: lines.slice(first, first + rows), cursor: { row: this.at - first, col } };
  }

  press(key: Key): string[] | undefined {
    const { fields } = this;
    if (key.name === "enter") return fields.map(({ value }) => value.trim());
    const field = fields[this.at];
    if (field) field.value = editLine(field.value, key) ?? field.value;
    const step = { tab: 1, down: 1, backtab: -1, up: -1 }[key.name] ?? 0;
    this.at = (this.at + step + fields.length) % fields.length;
  }
}

/** Answers with the key of a choice. None is selected at first, so that a stray Enter approves nothing. */
export class Asking implements Dialog<string> {
  private readonly text: Page;
  private at = -1;
  private wasDrawn = false;

  constructor(
    readonly title: string,
    private readonly question: Question,
  ) {
    this.text = new Page(title, quote(question));
  }

  get keys(): string[] {
    const { length } = this.question.choices;
    const scroll = this.text.isCut ? [`pgup pgdn ${this.text.keys[0]}`] : [];
    return [...scroll, ...(length <= 9 ? [`1-${length} answer`] : []), "↑↓ enter choose", "esc cancel"];
  }

  draw({ rows, cols }: WindowSize): { lines: Line[] } {
    const byChoice = this.question.choices.map(({ key, label }, at) =>
      wrap(label, Math.max(1, cols - 4 - key.length)).map((text, row): Line => {
        const lead = row === 0 ? `${at === this.at ? ">" : " "} ${key}` : " ".repeat(2 + key.length);
        return { text: `${lead}  ${text}`, tone: at === this.at ? "inverse" : "bold" };
      }),
    );
    // The question keeps at least half of the room, and the selected choice stays in view.
    const text = this.text.draw({ rows: Math.max(Math.ceil(rows / 2), rows - byChoice.flat().length), cols }).lines;
    const room = rows - text.length;
    const first = Math.max(0, byChoice.slice(0, this.at + 1).flat().length - room);
    this.wasDrawn = true;
    return { lines: [...text, ...byChoice.flat().slice(first, first + room)] };
  }

  press(key: Key): string | undefined {
    const { choices } = this.question;
    if (!this.wasDrawn) return undefined;
    if (key.name === "enter") return choices[this.at]?.key;
    if (key.name === "text" && choices.length <= 9) return choices.find((choice) => choice.key === key.text)?.key;
    if (key.name === "pageup" || key.name === "pagedown") this.text.press(key);
    else if (rowsMovedBy(key, 0)) this.at = Math.max(0, Math.min(choices.length - 1, this.at + rowsMovedBy(key, 0)));
  }
}

/** A bar sets the agent's words apart, so that none of them can pass for a choice. */
export function quote({ text }: Question): Line[] {
  return text.split("\n").map((line) => ({ text: line, lead: "│ " }));
}
