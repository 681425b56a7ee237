import { isPrompting } from "../core/login-questions.js";
import { oneLine } from "../core/text.js";

/** Work that ends sooner than this shows nothing. */
const QUIET_MS = 400;
const FRAME_MS = 100;
const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const ERASE_LINE = "\r\x1b[K";

export interface Progress {
  /** Replaces the text of the line. Cheap enough to call for every item. */
  update(text: string): void;
}

/** Runs `work` while one line on stderr says what is going on, if that is a terminal. The line is erased at the end. */
export async function withProgress<T>(label: string, work: (progress: Progress) => Promise<T>): Promise<T> {
  const { stderr } = process;
  const startedAt = Date.now();
  let text = label;
  let frame = 0;
  const draw = (): void => {
    if (Date.now() - startedAt < QUIET_MS || isPrompting()) return;
    // With wrapping off, a long text cannot spill onto a second line that would never be erased.
    stderr.write(`${ERASE_LINE}\x1b[?7l${FRAMES[frame++ % FRAMES.length]} ${oneLine(text)}\x1b[?7h\r`);
  };
  const update = (next: string): void => {
    text = next;
  };
  const timer = stderr.isTTY && process.env.TERM !== "dumb" ? setInterval(draw, FRAME_MS).unref() : undefined;
  try {
    return await work({ update });
  } finally {
    clearInterval(timer);
    if (frame > 0) stderr.write(ERASE_LINE);
  }
}
