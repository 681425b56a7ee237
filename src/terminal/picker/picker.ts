import { emitKeypressEvents, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { plainText } from "../../core/text.js";
import type { Listing, Thread } from "../../core/thread.js";
import { holdTerminal, usesColour, windowSize } from "../tty.js";
import { Choices } from "./choices.js";
import { drawFrame, pageRows } from "./frame.js";
import { Previews } from "./previews.js";

export interface PickerSource {
  /** Calls `show` with what is known already, and again as each host answers. */
  load(show: (listing: Listing) => void): Promise<unknown>;
  /** Text about a thread, of which the end is shown. */
  preview(thread: Thread): Promise<string>;
}

export interface Picked {
  action: "resume" | "watch" | "takeover" | "rm";
  thread: Thread;
}

const ACTIONS: Record<string, Picked["action"]> = {
  return: "resume",
  enter: "resume",
  "^o": "watch",
  "^t": "takeover",
  "^x": "rm",
};
/** Esc, and Ctrl with C, D, G or backslash. */
const QUIT_KEYS = ["\x1b", "\x03", "\x04", "\x07", "\x1c"];
const ENTER_SCREEN = "\x1b[?1049h\x1b[?7l\x1b[?2004h";
const LEAVE_SCREEN = "\x1b[?2004l\x1b[?7h\x1b[?1049l";
const ESCAPE_MS = 50;

/** Lets the user choose a thread and what to do with it. Null if they leave without choosing. */
export async function runPicker(source: PickerSource): Promise<Picked | null> {
  const { stdin, stdout } = process;
  // Once readline decodes a stream it cannot be told to stop, and stdin is about to carry an agent's keys.
  const keys = new PassThrough();
  emitKeypressEvents(keys, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  const release = holdTerminal(() => LEAVE_SCREEN);
  stdout.write(ENTER_SCREEN);
  const picker = new Picker(source);
  const read = (bytes: Buffer): boolean => keys.write(bytes);
  const redraw = (): void => picker.redraw();
  stdin.on("data", read).resume();
  stdout.on("resize", redraw);
  keys.on("keypress", (_text, key: Key) => picker.press(key));
  try {
    return await picker.run();
  } finally {
    stdin.off("data", read);
    stdout.off("resize", redraw);
    release();
  }
}

class Picker {
  private readonly choices = new Choices();
  private readonly previews: Previews;
  private hosts: Listing["hosts"] = [];
  private loading = false;
  private pasting = false;
  private drawing: NodeJS.Immediate | undefined;
  private open: { resolve(picked: Picked | null): void; reject(error: unknown): void } | undefined;

  constructor(private readonly source: PickerSource) {
    this.previews = new Previews(
      (thread) => source.preview(thread),
      () => this.redraw(),
    );
  }

  run(): Promise<Picked | null> {
    return new Promise((resolve, reject) => {
      this.open = { resolve, reject };
      this.load();
    });
  }

  press({ name, ctrl, meta, sequence = "" }: Key): void {
    const { choices } = this;
    const key = ctrl ? `^${name}` : (name ?? sequence);
    const action = ACTIONS[key];
    if (key === "paste-start" || key === "paste-end") this.pasting = key === "paste-start";
    else if (this.pasting) choices.filter(choices.query + plainText(sequence.replace(/\s/, " ")));
    else if (QUIT_KEYS.includes(sequence)) this.close()?.resolve(null);
    else if (action && choices.selected) this.close()?.resolve({ action, thread: choices.selected });
    else if (key === "^r") this.load();
    else if (key === "backspace") choices.filter(choices.query.replace(/.$/u, ""));
    else if (key === "^w") choices.filter(choices.query.replace(/\S*\s*$/, ""));
    else if (key === "^u") choices.filter("");
    else if (!meta && /^\P{Cc}$/u.test(sequence)) choices.filter(choices.query + plainText(sequence));
    else choices.move(rowsMovedBy(key));
    this.redraw();
  }

  /** Draws once for a whole burst of keys and answers. */
  redraw(): void {
    if (!this.open) return;
    this.drawing ??= setImmediate(() => {
      this.drawing = undefined;
      const { choices, hosts, loading } = this;
      const preview = this.previews.of(choices.selected);
      const scene = { choices, hosts, loading, preview, colour: usesColour(process.stdout) };
      const { lines, cursorCol } = drawFrame(scene, windowSize());
      const painted = lines.map((line, row) => `\x1b[${row + 1}H\x1b[2K${line}`).join("");
      process.stdout.write(`\x1b[?2026h${painted}\x1b[1;${cursorCol + 1}H\x1b[?2026l`);
    });
  }

  private async load(): Promise<void> {
    if (this.loading) return;
    this.loading = true;
    this.redraw();
    try {
      await this.source.load(({ threads, hosts }) => {
        this.choices.replace(threads);
        this.hosts = hosts;
        this.redraw();
      });
    } catch (error) {
      this.close()?.reject(error);
    }
    this.loading = false;
    this.redraw();
  }

  private close(): Picker["open"] {
    const { open } = this;
    this.open = undefined;
    clearImmediate(this.drawing);
    this.previews.of(undefined);
    return open;
  }
}

function rowsMovedBy(key: string): number {
  const page = pageRows(windowSize());
  const moves = { up: -1, "^p": -1, down: 1, "^n": 1, pageup: -page, pagedown: page, home: -Infinity, end: Infinity };
  return moves[key as keyof typeof moves] ?? 0;
}
