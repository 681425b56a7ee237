import xterm, { type Terminal } from "@xterm/headless";
import stringWidth from "string-width";
import type { WindowSize } from "../core/attachment.js";

/** Sizes come from a host, and a screen's memory grows with them. */
const MAX_CELLS_ACROSS = 1000;

/** An in-memory terminal. What it would answer to a query goes nowhere. */
export class Emulator {
  readonly terminal: Terminal;

  constructor(scrollback: number) {
    // An unused alternate screen does not shrink with the window, so the window starts small.
    this.terminal = new xterm.Terminal({ rows: 1, scrollback, allowProposedApi: true, logLevel: "off" });
    this.terminal.unicode.register({ version: "current", wcwidth, charProperties });
    this.terminal.unicode.activeVersion = "current";
  }

  resize({ rows, cols }: WindowSize): void {
    this.terminal.resize(Math.min(cols, MAX_CELLS_ACROSS), Math.min(rows, MAX_CELLS_ACROSS));
  }

  write(data: Uint8Array | string): Promise<void> {
    return new Promise((resolve) => this.terminal.write(data, resolve));
  }
}

const widths = new Map<number, 0 | 1 | 2>();

/** xterm.js's own table is Unicode 6, where emoji take one cell. Today's terminals give them two. */
function wcwidth(codePoint: number): 0 | 1 | 2 {
  if (codePoint < 0x300) return 1;
  let width = widths.get(codePoint);
  if (width === undefined) {
    width = Math.min(2, stringWidth(String.fromCodePoint(Math.min(codePoint, 0x10ffff)))) as 0 | 1 | 2;
    widths.set(codePoint, width);
  }
  return width;
}

/** Packed as xterm.js wants it: the width in bits 1 and 2, and in bit 0 whether it joins the preceding character. */
function charProperties(codePoint: number, preceding: number): number {
  const width = wcwidth(codePoint);
  const precedingWidth = (preceding >> 1) & 3;
  return width === 0 && precedingWidth > 0 ? (precedingWidth << 1) | 1 : width << 1;
}
