import type { WindowSize } from "../../core/attachment.js";
import { holdTerminal, usesColour, windowSize } from "../tty.js";
import type { Frame } from "./frame.js";
import { type Key, KeyReader } from "./keys.js";

const ENTER_SCREEN = "\x1b[?1049h\x1b[?7l\x1b[?2004h";
const LEAVE_SCREEN = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

/** The terminal's alternate screen and its keys, which can be lent to something else and taken again. */
export class Canvas {
  isShown = false;
  readonly hasColour = usesColour(process.stdout);
  private readonly keys: KeyReader;
  private release: (() => void) | undefined;
  private isClosed = false;
  private showing: string[] = [];
  private cursor = "";

  constructor(
    press: (key: Key) => void,
    private readonly redraw: () => void,
  ) {
    // One read can hold keys that come after the one that gave the screen away.
    this.keys = new KeyReader((key) => this.isShown && press(key));
  }

  get size(): WindowSize {
    return windowSize();
  }

  show(): void {
    if (this.isShown || this.isClosed) return;
    this.release ??= holdTerminal(() => (this.isShown ? LEAVE_SCREEN : ""));
    this.isShown = true;
    [this.showing, this.cursor] = [[], ""];
    process.stdout.write(ENTER_SCREEN);
    process.stdin.on("data", this.read).resume();
    process.stdout.on("resize", this.repaint);
    process.on("SIGCONT", this.repaint);
  }

  hide(staysRaw: boolean): void {
    if (this.isShown) {
      this.isShown = false;
      this.keys.stop();
      process.stdout.write(LEAVE_SCREEN);
      process.stdin.off("data", this.read).pause();
      process.stdout.off("resize", this.repaint);
      process.off("SIGCONT", this.repaint);
    }
    if (staysRaw) return;
    this.release?.();
    this.release = undefined;
  }

  close(): void {
    this.isClosed = true;
    this.hide(false);
  }

  /** Writes only the rows that have changed. */
  draw({ lines, cursor }: Frame): void {
    const rows = lines
      .map((line, row) => (line === this.showing[row] ? "" : `\x1b[${row + 1}H\x1b[2K${line}`))
      .join("");
    const placed = cursor ? `\x1b[${cursor.row + 1};${cursor.col + 1}H\x1b[?25h` : "\x1b[?25l";
    if (rows || placed !== this.cursor) process.stdout.write(`\x1b[?2026h${rows}${placed}\x1b[?2026l`);
    [this.showing, this.cursor] = [lines, placed];
  }

  private readonly read = (bytes: Buffer): void => this.keys.feed(bytes);

  private readonly repaint = (): void => {
    this.showing = [];
    this.redraw();
  };
}
