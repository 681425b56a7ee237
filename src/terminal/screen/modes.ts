import type { Segment, WindowSize } from "../../core/attachment.js";

/** The sequences that put one setting into force, and take it out again. */
interface Setting {
  set: string;
  undo: string;
}

const INPUT_SETTINGS = ["1", "66", "1005", "1006", "1015", "1016", "2004", "mouse", "keypad", "other keys"];
const SEQUENCE =
  /\x1b(?:\[(\?[\d;]{1,64}[hl]|4[hl]|[<=>][\d;]{0,16}[mu]|\d? q|[\d;]{0,12}r|!p)|\]((?:[024]|1[012]|104|11[012])(?:;[^\x00-\x1f]{0,1024})?)(?:\x07|\x1b\\)|([=>c]|\([0B]))/g;
const UNFINISHED =
  /(?:\x1b(?:\[[0-?]*[ -/]*|[ -/]*|[\]P_^X][^\x07\x18\x1b]*\x1b?)|[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/;
const MAX_UNFINISHED = 2048;
/** What ends a string besides the next escape, by the character that begins it. */
const STRING_ENDS: Record<string, RegExp> = {
  "]": /[\x07\x18\x1a]/,
  P: /[\x18\x1a]/,
  _: /[\x18\x1a]/,
  "^": /[\x18\x1a]/,
  X: /[\x18\x1a]/,
};
const MAX_KEY_STACK = 16;

const ALTERNATE_SCREENS = [47, 1047, 1049];
const ON_BY_DEFAULT = [7, 25];
/** A terminal has one mouse protocol at a time, and resetting any of them ends it. */
const MOUSE_PROTOCOLS = [9, 1000, 1002, 1003];
const OTHER_MODES = [1, 5, 6, 12, 45, 66, 1004, 1005, 1006, 1007, 1015, 1016, 2004, 2027, 2031, 2048];

/** Abandons a half-written sequence, ends a synchronised update and a hyperlink, and resets the pen. */
export const END_SEQUENCES = "\x18\x1b[?2026l\x1b]8;;\x1b\\\x1b[0m";

/** Follows the modes that a program's output sets, so that they can be set again elsewhere, or undone. */
export class Modes {
  alternate = false;
  /** The end of the output so far, if that stops inside a sequence or a character. One character a byte. */
  unfinished = "";
  /** The title that the program last set. It is a new object each time, even with the same text. */
  title: { text: string } | undefined;
  /** Inside a string, such as a clipboard write or an image, which may be too long for `unfinished`. */
  private openString: RegExp | undefined;
  private readonly settings = new Map<string, Setting>();
  /** Kitty keyboard flags. Each screen has its own stack, whose first entry was never pushed. */
  private keyStacks = { main: [0], alternate: [0] };

  /** The modes after some output, in a window that then takes `size`. */
  static after(segments: Segment[], size: WindowSize): Modes {
    const modes = new Modes();
    for (const [at, { rows, cols, bytes }] of segments.entries()) {
      const next = segments[at + 1] ?? size;
      modes.feed(bytes);
      if (next.rows !== rows || next.cols !== cols) modes.resized();
    }
    return modes;
  }

  feed(bytes: Uint8Array): void {
    const text = this.unfinished + Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
    for (const [sequence, csi, osc, short] of text.matchAll(SEQUENCE)) {
      if (csi !== undefined) this.control(csi);
      else if (osc !== undefined) this.command(Buffer.from(osc, "latin1").toString());
      else if (short === "c") this.reset();
      else if (short?.startsWith("(")) this.keep("charset", sequence, "\x1b(B");
      else this.keep("keypad", sequence, "\x1b>");
    }
    this.unfinished = UNFINISHED.exec(text.slice(-MAX_UNFINISHED))?.[0] ?? "";
    const lastEscape = text.lastIndexOf("\x1b");
    if (lastEscape >= 0) this.openString = STRING_ENDS[text[lastEscape + 1] ?? ""];
    if (this.openString?.test(text.slice(lastEscape + 1))) this.openString = undefined;
  }

  /** Whether the output so far ends between two sequences and characters, where another may be put. */
  get isAtBoundary(): boolean {
    return this.unfinished === "" && !this.openString;
  }

  /** Terminals drop the scroll region when their size changes. */
  resized(): void {
    this.settings.delete("region");
  }

  /** Whether the program has asked for pastes to be marked. */
  get takesPastes(): boolean {
    return this.settings.has("2004");
  }

  /** The row that cursor addresses count from. */
  get originRow(): number {
    return this.settings.has("6") ? Number(/^\x1b\[(\d+)/.exec(this.settings.get("region")?.set ?? "")?.[1] ?? 1) : 1;
  }

  /** Sets the keyboard flags of one screen, which must be showing. */
  setKeys(screen: "main" | "alternate"): string {
    return this.keyStacks[screen]
      .map((flags, at) => (at ? `\x1b[>${flags}u` : flags ? `\x1b[=${flags}u` : ""))
      .join("");
  }

  /** Sets what the terminal sends for keys, pastes and the mouse, but for a screen's keyboard flags. */
  setInput(): string {
    return [...this.settings].flatMap(([key, { set }]) => (INPUT_SETTINGS.includes(key) ? set : [])).join("");
  }

  /** Sets the rest, but not the screen. May move the cursor. */
  setOthers(): string {
    return [...this.settings].flatMap(([key, { set }]) => (INPUT_SETTINGS.includes(key) ? [] : set)).join("");
  }

  /** Takes a terminal that has seen the same output back to its defaults, on the main screen. */
  undo(): string {
    const undoKeys = ([first, ...pushed]: number[]): string =>
      (pushed.length ? `\x1b[<${pushed.length}u` : "") + (first ? "\x1b[=0u" : "");
    const others = [...this.settings.values()].map(({ undo }) => undo).join("");
    const leave = this.alternate ? `${undoKeys(this.keyStacks.alternate)}\x1b[?1049l\x1b[0m` : "";
    return END_SEQUENCES + others + leave + undoKeys(this.keyStacks.main);
  }

  private control(body: string): void {
    const final = body.at(-1);
    const numbers = (body.match(/[\d;]+/)?.[0] ?? "").split(";").map(Number);
    const sequence = `\x1b[${body}`;
    if (body[0] === "?") for (const mode of numbers) this.privateMode(mode, final === "h");
    else if (final === "u") this.keyFlags(body[0], numbers);
    else if (final === "m" && numbers[0] === 4) this.keep("other keys", numbers[1] ? sequence : null, "\x1b[>4m");
    else if (final === "h" || final === "l") this.keep("insert", sequence, "\x1b[4l");
    else if (final === "q") this.keep("cursor shape", sequence, "\x1b[0 q");
    else if (final === "r") this.keep("region", numbers.some(Boolean) ? sequence : null, "\x1b7\x1b[r\x1b8");
    else if (final === "p") {
      for (const key of ["1", "6", "25", "insert", "keypad", "region", "charset"]) this.settings.delete(key);
    }
  }

  private privateMode(mode: number, on: boolean): void {
    const [set, reset] = [`\x1b[?${mode}h`, `\x1b[?${mode}l`];
    if (ALTERNATE_SCREENS.includes(mode)) this.alternate = on;
    else if (ON_BY_DEFAULT.includes(mode)) this.keep(`${mode}`, on ? null : reset, set);
    else if (MOUSE_PROTOCOLS.includes(mode)) {
      this.keep("mouse", on ? set : null, MOUSE_PROTOCOLS.map((each) => `\x1b[?${each}l`).join(""));
    } else if (OTHER_MODES.includes(mode)) this.keep(`${mode}`, on ? set : null, reset);
  }

  private keyFlags(verb: string | undefined, [value = 0, how = 1]: number[]): void {
    const stack = this.keyStacks[this.alternate ? "alternate" : "main"];
    if (verb === ">") {
      if (stack.push(value) > MAX_KEY_STACK) stack.splice(1, 1);
    } else if (verb === "<") {
      stack.length = Math.max(0, stack.length - (value || 1));
      if (stack.length === 0) stack.push(0);
    } else {
      const flags = stack.pop() ?? 0;
      stack.push(how === 2 ? flags | value : how === 3 ? flags & ~value : value);
    }
  }

  /** Titles and colours. A colour query is not kept: replayed, it would be answered again. */
  private command(body: string): void {
    const [code = "", ...values] = body.split(";");
    if (code === "0" || code === "2") {
      this.keep("title", `\x1b]${body.replace(/[\x7f-\x9f]/g, "")}\x07`, "");
      this.title = { text: values.join(";") };
    } else if (code.length === 3) {
      for (const key of this.settings.keys())
        if (key.startsWith(`colour ${Number(code) - 100} `)) this.settings.delete(key);
    } else if (/^[\w#:/;]+$/.test(body)) {
      const index = code === "4" ? Number(values[0]) & 0xff : "";
      this.keep(`colour ${code} ${index}`, `\x1b]${body}\x07`, `\x1b]${Number(code) + 100}\x07`);
    }
  }

  private keep(key: string, set: string | null, undo: string): void {
    this.settings.delete(key);
    if (set !== null && set !== undo) this.settings.set(key, { set, undo });
  }

  private reset(): void {
    this.settings.clear();
    this.alternate = false;
    this.keyStacks = { main: [0], alternate: [0] };
  }
}
