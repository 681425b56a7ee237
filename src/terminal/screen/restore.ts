import type { Replay, WindowSize } from "../../core/attachment.js";
import { Emulator, type Played } from "./emulator.js";
import { Modes } from "./modes.js";
import { paintLines, penOf, placeCursor } from "./paint.js";

/**
 * The bytes that give a blank terminal of `size` the replay's screen, scrollback and modes. They are drawn afresh
 * from an emulator, so they hold none of the replay's queries, clipboard writes or bells.
 *
 * `seen` is the last output that this terminal showed, if any. Scrollback from before it is there already. `played` is
 * used up.
 */
export async function restoreScreen(replay: Replay, size: WindowSize, seen?: Buffer, played?: Played): Promise<Buffer> {
  const emulator = (played && (await Emulator.continuing(played, replay))) ?? (await Emulator.after(replay, seen));
  emulator.resize(size);
  const modes = Modes.after(replay.segments, size);

  const { terminal } = emulator;
  const { cols } = terminal;
  const { normal, alternate } = terminal.buffer;
  // Someone who sees the screen may type at once, so the modes of their keys come before it.
  let drawn = modes.setInput() + modes.setKeys("main") + paintLines(normal, emulator.firstUnshown, cols);
  if (modes.alternate) {
    drawn += `${placeCursor(normal, cols, 1)}\x1b[?1049h\x1b[H`;
    drawn += modes.setKeys("alternate") + paintLines(alternate, alternate.baseY, cols);
  }
  drawn +=
    modes.setOthers() + placeCursor(terminal.buffer.active, cols, modes.originRow) + (await currentPen(emulator));
  terminal.dispose();
  // Live output will finish the sequence or character that the replay stops in.
  return Buffer.concat([Buffer.from(drawn), Buffer.from(modes.unfinished, "latin1")]);
}

/** xterm.js shows its pen only through what it writes, so this spoils the screen. */
async function currentPen(emulator: Emulator): Promise<string> {
  await emulator.write("\x18\x1b]8;;\x07\x1b[Hx");
  const { active } = emulator.terminal.buffer;
  const cell = active.getLine(active.baseY + active.cursorY)?.getCell(0);
  return cell ? penOf(cell) : "";
}
