import type { Attachment, Replay } from "../../core/attachment.js";
import { plainText } from "../../core/text.js";
import { Emulator } from "./emulator.js";

/** A screen that keeps changing is read this often. */
const READ_EVERY_MS = 200;

/** What a run's screen shows, as plain text without trailing blanks. */
export async function screenText(replay: Replay): Promise<string> {
  const emulator = await Emulator.after(replay);
  const text = textOf(emulator);
  emulator.terminal.dispose();
  return text;
}

/** Calls `show` with that text as it changes, until the run ends or `signal` aborts. A still screen costs nothing. */
export async function followScreen(view: Attachment, signal: AbortSignal, show: (text: string) => void): Promise<void> {
  let emulator: Emulator | undefined;
  let shown: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  let queue = Promise.resolve();
  let queued = 0;
  const read = (): void => {
    timer = undefined;
    const text = emulator && textOf(emulator);
    if (text !== undefined && text !== shown && !signal.aborted) show(text);
    shown = text;
  };
  // The keeper skips a viewer ahead that is held back, so a flood never piles up here.
  const play = (step: () => Promise<void> | void): void => {
    if (queued++ === 0) view.pause();
    queue = queue
      .then(() => (signal.aborted ? undefined : step()))
      .catch(() => view.detach())
      .then(() => {
        timer ??= setTimeout(read, shown === undefined ? 0 : READ_EVERY_MS);
        if (--queued === 0) view.unpause();
      });
  };
  const leave = (): void => view.detach();
  signal.addEventListener("abort", leave);
  const running = view.run({
    replay: (replay) =>
      play(async () => {
        const next = await Emulator.after(replay);
        emulator?.terminal.dispose();
        emulator = next;
      }),
    output: (bytes) => play(() => emulator?.write(bytes)),
    resized: (size) => play(() => emulator?.resize(size)),
    reconnecting: () => {},
  });
  if (signal.aborted) leave();
  try {
    await running;
  } finally {
    signal.removeEventListener("abort", leave);
    await queue;
    clearTimeout(timer);
    emulator?.terminal.dispose();
  }
}

function textOf({ terminal: { rows, cols, buffer } }: Emulator): string {
  const lines = Array.from({ length: rows }, (_, row) =>
    buffer.active
      .getLine(buffer.active.baseY + row)
      ?.translateToString(true, 0, cols)
      .trimEnd(),
  );
  return plainText(lines.join("\n")).trimEnd();
}
