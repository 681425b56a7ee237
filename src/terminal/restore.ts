import type { IMarker } from "@xterm/headless";
import type { Replay, WindowSize } from "../core/attachment.js";
import { Emulator } from "./emulator.js";
import { Modes } from "./modes.js";
import { paintLines, penOf, placeCursor } from "./paint.js";

const SCROLLBACK_LINES = 1000;

/**
 * The bytes that give a blank terminal of `size` the replay's screen, scrollback and modes. They are drawn afresh
 * from an emulator, so they hold none of the replay's queries, clipboard writes or bells.
 *
 * `seen` is the last output that this terminal showed, if any. Scrollback from before it is there already.
 */
export async function restoreScreen(replay: Replay, size: WindowSize, seen?: Buffer): Promise<Buffer> {
  const emulator = new Emulator(SCROLLBACK_LINES);
  const { terminal } = emulator;
  const { normal, alternate } = terminal.buffer;
  const modes = new Modes();
  const resize = (next: WindowSize): void => {
    if (next.rows !== terminal.rows || next.cols !== terminal.cols) modes.resized();
    emulator.resize(next);
  };

  let untilSeen = seen?.length ? endOf(seen, replay) : -1;
  let scrollbackIsShown = false;
  let newestShown: IMarker | undefined;
  for (const segment of replay.segments) {
    resize(segment);
    modes.feed(segment.bytes);
    const split = untilSeen > 0 && untilSeen <= segment.bytes.length ? untilSeen : 0;
    if (split) {
      await emulator.write(segment.bytes.subarray(0, split));
      if (terminal.buffer.active.type === "alternate") scrollbackIsShown = true;
      else if (normal.baseY > 0) newestShown = terminal.registerMarker(-normal.cursorY - 1);
    }
    await emulator.write(segment.bytes.subarray(split));
    untilSeen -= segment.bytes.length;
  }
  resize(size);

  const { cols } = terminal;
  // A marker follows its line through scrolling and rewrapping, and reads -1 once that line is gone.
  const firstNew = scrollbackIsShown ? normal.baseY : Math.min((newestShown?.line ?? -1) + 1, normal.baseY);
  let drawn = paintLines(normal, firstNew, cols) + modes.setKeys("main");
  if (modes.alternate) {
    drawn += `${placeCursor(normal, cols, 1)}\x1b[?1049h\x1b[H`;
    drawn += paintLines(alternate, alternate.baseY, cols) + modes.setKeys("alternate");
  }
  drawn +=
    modes.setOthers() + placeCursor(terminal.buffer.active, cols, modes.originRow) + (await currentPen(emulator));
  terminal.dispose();
  // Live output will finish the sequence or character that the replay stops in.
  return Buffer.concat([Buffer.from(drawn), Buffer.from(modes.unfinished, "latin1")]);
}

/** The offset in the replay just after `seen`, or -1. */
function endOf(seen: Buffer, replay: Replay): number {
  const start = Buffer.concat(replay.segments.map(({ bytes }) => bytes)).indexOf(seen);
  return start < 0 ? -1 : start + seen.length;
}

/** xterm.js shows its pen only through what it writes, so this spoils the screen. */
async function currentPen(emulator: Emulator): Promise<string> {
  await emulator.write("\x18\x1b]8;;\x07\x1b[Hx");
  const { active } = emulator.terminal.buffer;
  const cell = active.getLine(active.baseY + active.cursorY)?.getCell(0);
  return cell ? penOf(cell) : "";
}
