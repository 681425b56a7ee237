import type { Replay, WindowSize } from "../../core/attachment.js";
import { Emulator } from "../screen/emulator.js";
import { paintRow } from "../screen/paint.js";
import { windowSize } from "../tty.js";
import type { View } from "./view.js";

/**
 * The view of a watcher, whose window is rarely the size of the run's. The output goes to an emulator of the run's
 * size, and this terminal gets only a picture of that: no mode, query or clipboard write reaches it.
 */
export class Mirror implements View {
  private emulator = new Emulator();
  private showing: string[] = [];

  constructor(private readonly size: () => WindowSize = windowSize) {}

  async replay(replay: Replay, seen?: Buffer): Promise<string> {
    const emulator = await Emulator.after(replay, seen);
    this.emulator.terminal.dispose();
    this.emulator = emulator;
    return `\x1b]2;mooring watch (q leaves)\x07\x1b[?25l\x1b[?7l${this.windowResized()}`;
  }

  async output(bytes: Uint8Array): Promise<string> {
    await this.emulator.write(bytes);
    return this.emulator.terminal.modes.synchronizedOutputMode ? "" : this.draw();
  }

  runResized(size: WindowSize): void {
    this.emulator.resize(size);
  }

  windowResized(): string {
    this.showing = [];
    return this.draw();
  }

  undo(): string {
    return "\x1b[?7h\x1b[?25h";
  }

  leave(): string {
    return `\x1b[${this.showing.findLastIndex(Boolean) + 1 || 1}H\n`;
  }

  /** Only the rows that have changed. A window that is too short shows the bottom, where agents ask. */
  private draw(): string {
    const { rows, cols } = this.size();
    const { terminal, firstUnshown } = this.emulator;
    const { active } = terminal.buffer;
    const paintRows = (first: number, count: number): string[] =>
      Array.from({ length: count }, (_, at) => paintRow(active, first + at, Math.min(cols, terminal.cols)));

    const screen = paintRows(active.baseY, terminal.rows);
    const used = screen.findLastIndex((row) => row.trim() !== "") + 1;
    const visible = screen.slice(Math.max(0, used - rows), used);
    const next = Array.from({ length: rows }, (_, at) => visible[at] ?? "");
    const scrolled = active.type === "normal" ? paintRows(firstUnshown, active.baseY - firstUnshown) : [];
    if (active.type === "normal") this.emulator.markShown();
    // Writing more rows than the window has pushes the first of them into its scrollback.
    const drawn = scrolled.length
      ? `\x1b[H\x1b[2K${[...scrolled, ...next].join("\r\n\x1b[2K")}`
      : next.map((row, at) => (row === this.showing[at] ? "" : `\x1b[${at + 1}H\x1b[2K${row}`)).join("");
    this.showing = next;
    return drawn && `\x1b[?2026h${drawn}\x1b[?2026l`;
  }
}
