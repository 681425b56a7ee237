import { StringDecoder } from "node:string_decoder";
import { plainText } from "../../core/text.js";
import { isCtrlKey, PASTE_END, PASTE_START } from "../session/keys.js";

/** A key by its name, such as "enter" or "^a"; or, with the name "text" or "paste", what was typed. */
export interface Key {
  name: string;
  text: string;
}

/** A sequence, a terminal's late answer to an agent's query, Alt with a key, or one character. */
const TOKEN = /\x1b(?:\[[0-?]*[ -/]*[@-~]|O[@-~]|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -~])|./gsu;
const UNFINISHED = /\x1b(?:\[[0-?]{0,40}[ -/]?|O|[\]P_][^\x07\x1b]{0,1024}\x1b?)?$/;
const ESCAPE_MS = 50;

const NAMES: Record<string, string> = {
  "\r": "enter",
  "\n": "enter",
  "\t": "tab",
  "\x1b": "esc",
  "\x7f": "backspace",
  "\b": "backspace",
};
/** By what follows `ESC [` or `ESC O`. */
const SEQUENCES: Record<string, string> = {
  A: "up",
  B: "down",
  Z: "backtab",
  H: "home",
  F: "end",
  "1~": "home",
  "7~": "home",
  "4~": "end",
  "8~": "end",
  "5~": "pageup",
  "6~": "pagedown",
};

/** Splits terminal input into keys. Sequences that name none are dropped, and pasted text is never taken for keys. */
export class KeyReader {
  private readonly decoder = new StringDecoder();
  private unfinished = "";
  private isPasting = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly press: (key: Key) => void) {}

  feed(bytes: Buffer): void {
    const text = this.unfinished + this.decoder.write(bytes);
    this.stop();
    this.unfinished = UNFINISHED.exec(text.slice(-1100))?.[0] ?? "";
    // A lone Esc is a key of its own.
    if (this.unfinished === "\x1b" && !this.isPasting) this.timer = setTimeout(() => this.finish(), ESCAPE_MS);
    for (const [token] of text.slice(0, text.length - this.unfinished.length).matchAll(TOKEN)) this.take(token);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.unfinished = "";
  }

  private finish(): void {
    this.stop();
    this.take("\x1b");
  }

  private take(token: string): void {
    if (token === PASTE_START || token === PASTE_END) this.isPasting = token === PASTE_START;
    else if (this.isPasting) this.press({ name: "paste", text: plainText(token.replace(/\s/, " ")) });
    else if (/^\P{Cc}$/u.test(token)) this.press({ name: "text", text: plainText(token) });
    else {
      const name = nameOf(token);
      if (name) this.press({ name, text: "" });
    }
  }
}

function nameOf(token: string): string | undefined {
  // An agent's keyboard mode may still have been in force when the key was pressed.
  if (isCtrlKey(token, "\\")) return "^\\";
  if (token.length === 1) return NAMES[token] ?? `^${String.fromCharCode(token.charCodeAt(0) + 96)}`;
  return SEQUENCES[token.slice(2)];
}

const MAX_LINE = 1000;

/** A line of text after a key that types or erases. Other keys give nothing. */
export function editLine(line: string, { name, text }: Key): string | undefined {
  if (name === "text" || name === "paste") return line.length < MAX_LINE ? line + text : line;
  if (name === "backspace") return line.replace(/.$/u, "");
  if (name === "^w") return line.replace(/\S*\s*$/, "");
  return name === "^u" ? "" : undefined;
}

/** How far a key moves in a list that shows `page` rows at once. */
export function rowsMovedBy({ name }: Key, page: number): number {
  const moves = { up: -1, "^p": -1, down: 1, "^n": 1, pageup: -page, pagedown: page, home: -Infinity, end: Infinity };
  return moves[name as keyof typeof moves] ?? 0;
}
