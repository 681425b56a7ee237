import type { Replay } from "../../core/attachment.js";
import type { Played } from "../screen/emulator.js";
import { Modes } from "../screen/modes.js";
import { restoreScreen } from "../screen/restore.js";
import { windowSize } from "../tty.js";
import type { View } from "./view.js";

/** The view with control: the run has this window's size, and speaks to this terminal itself. */
export class PassThrough implements View {
  modes = new Modes();

  /** `played` makes the first screen quicker. */
  constructor(private played?: Played) {}

  async replay(replay: Replay, seen: Buffer): Promise<Uint8Array> {
    const screen = await restoreScreen(replay, windowSize(), seen, this.played);
    this.played = undefined;
    this.modes = new Modes();
    return this.output(screen);
  }

  output(bytes: Uint8Array): Uint8Array {
    this.modes.feed(bytes);
    return bytes;
  }

  runResized(): void {}

  windowResized(): string {
    this.modes.resized();
    return "";
  }

  undo(): string {
    return this.modes.undo();
  }

  /** A row of spaces wraps unless the cursor is at the left margin, so this starts a new line only where needed. */
  leave(): string {
    return `${" ".repeat(windowSize().cols)}\r`;
  }
}
