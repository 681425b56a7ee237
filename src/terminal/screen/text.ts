import type { Replay } from "../../core/attachment.js";
import { plainText } from "../../core/text.js";
import { Emulator } from "./emulator.js";

/** What a run's screen shows, as plain text without trailing blanks. */
export async function screenText(replay: Replay): Promise<string> {
  const emulator = await Emulator.after(replay);
  const text = textOf(emulator);
  emulator.terminal.dispose();
  return text;
}

export function textOf({ terminal: { rows, cols, buffer } }: Emulator): string {
  const lines = Array.from({ length: rows }, (_, row) =>
    buffer.active
      .getLine(buffer.active.baseY + row)
      ?.translateToString(true, 0, cols)
      .trimEnd(),
  );
  return plainText(lines.join("\n")).trimEnd();
}
