import { expect } from "vitest";
import { Emulator } from "../../src/terminal/screen/emulator.js";
import { GUEST_CHECKOUT, type Machine } from "./lab/index.js";

export interface Recording {
  rows: number;
  cols: number;
  chunks: Buffer[];
}

/** After each chunk of output, the keeper's grid and xterm.js agree on the text, its style and the cursor. */
export async function expectSameScreens(host: Machine, recordings: Recording[]): Promise<void> {
  const input = recordings.map((one) => ({ ...one, chunks: one.chunks.map((chunk) => chunk.toString("base64")) }));
  const played = await host.must(["python3", "-B", `${GUEST_CHECKOUT}/test/support/lab/guest/play_screen.py`], {
    env: { PYTHONPATH: `${GUEST_CHECKOUT}/helpers` },
    input: JSON.stringify(input),
  });
  const screens = JSON.parse(played);
  for (const { chunks, ...size } of recordings) {
    const emulator = new Emulator(0);
    emulator.resize(size);
    let recent = "";
    for (const chunk of chunks) {
      recent = `${recent}${chunk}`.slice(-600);
      await emulator.write(chunk);
      expect(screens.shift(), `after ${JSON.stringify(recent)}`).toEqual(describe(emulator));
    }
    emulator.terminal.dispose();
  }
}

function describe({ terminal: { buffer, rows, cols } }: Emulator) {
  const lines = Array.from({ length: rows }, (_, row) => buffer.active.getLine(buffer.active.baseY + row));
  const styles = lines.map((line) =>
    Array.from({ length: cols }, (_, column) => line?.getCell(column))
      .map((cell) => (cell && cell.getChars() > " " ? " dib"[+!!cell.isDim() + 2 * +!!cell.isInverse()] : " "))
      .join(""),
  );
  return {
    lines: lines.map((line) => line?.translateToString(false, 0, cols).replace(/ +$/, "")),
    styles: styles.map((row) => row.trimEnd()),
    cursor: [buffer.active.cursorY, Math.min(buffer.active.cursorX, cols - 1)],
  };
}
