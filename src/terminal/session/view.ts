import type { Replay, WindowSize } from "../../core/attachment.js";
import type { Modes } from "../screen/modes.js";

/** Turns what a run sends into what the local terminal is sent. Each call is finished before the next is made. */
export interface View {
  /** What the run has set in this terminal, if it speaks to it itself. */
  readonly modes?: Modes;
  /** Draws on a blank screen. `seen` is the end of the output that was shown before, if any. */
  replay(replay: Replay, seen: Buffer): Promise<Uint8Array | string>;
  output(bytes: Uint8Array): Uint8Array | Promise<string>;
  runResized(size: WindowSize): void;
  windowResized(): string;
  /** Takes the terminal back to its default modes. */
  undo(): string;
  /** After `undo`, moves to the start of a line where the shell can go on. */
  leave(): string;
}
