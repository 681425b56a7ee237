import type { Attachment, AttachmentListener, Replay } from "../core/attachment.js";
import { Modes, SETTLE } from "./modes.js";
import { restoreScreen } from "./restore.js";
import { windowSize } from "./tty.js";

/** Enough of the latest output to find the same place in a later replay. */
const SEEN_BYTES = 4096;
const [PUSH_TITLE, POP_TITLE] = ["\x1b[22;0t", "\x1b[23;0t"];

/** Shows an attachment on stdout, in the order in which things arrive. */
export class Display implements AttachmentListener {
  private modes = new Modes();
  private drawn = false;
  private closed = false;
  private seen: Uint8Array[] = [];
  private seenBytes = 0;
  /** Steps that wait for a restore, or for stdout to drain. Delivery is paused while there are any. */
  private queue: Promise<void> = Promise.resolve();
  private queued = 0;
  private failure: unknown;

  constructor(private readonly attachment: Attachment) {}

  replay(replay: Replay): void {
    this.enqueue(async () => {
      const size = windowSize();
      const screen = await restoreScreen(replay, size, Buffer.concat(this.seen).subarray(-SEEN_BYTES));
      // The first time, what the shell showed is scrolled away rather than erased.
      const blank = this.drawn ? `${this.modes.undo()}${eraseRows(size.rows)}` : PUSH_TITLE + "\n".repeat(size.rows);
      this.drawn = true;
      this.modes = new Modes();
      this.modes.feed(screen);
      this.write(Buffer.concat([Buffer.from(`${blank}\x1b[H`), screen]));
      this.seen = [];
      this.seenBytes = 0;
      for (const { bytes } of replay.segments) this.remember(bytes);
    });
  }

  output(bytes: Uint8Array): void {
    if (this.queued) this.enqueue(() => this.show(bytes));
    else this.show(bytes);
  }

  reconnecting(attempt: number): void {
    this.enqueue(() => {
      const { rows, cols } = windowSize();
      const notice = ` mooring: link lost, reconnecting (try ${attempt}). Ctrl-\\ detaches. `.slice(0, cols - 1);
      this.write(`${SETTLE}\x1b7\x1b[?6l\x1b(B\x1b[${rows}H\x1b[2K\x1b[7m${notice}\x1b[0m\x1b8`);
    });
  }

  resized(): void {
    this.modes.resized();
  }

  /** Resolves once everything received is shown. */
  async flush(): Promise<void> {
    await this.queue;
    if (this.failure) throw this.failure;
  }

  /** Shows nothing further, and gives the sequences that leave the terminal as a shell expects it. */
  close(): string {
    this.closed = true;
    if (!this.drawn) return "";
    // A row of spaces wraps unless the cursor is at the left margin, so this starts a new line only where needed.
    return `${this.modes.undo()}${POP_TITLE}${" ".repeat(windowSize().cols)}\r\x1b[K\x1b[J`;
  }

  private show(bytes: Uint8Array): void {
    this.modes.feed(bytes);
    this.remember(bytes);
    this.write(bytes);
  }

  private remember(bytes: Uint8Array): void {
    this.seen.push(bytes);
    this.seenBytes += bytes.length;
    while (this.seenBytes - (this.seen[0]?.length ?? 0) >= SEEN_BYTES) this.seenBytes -= this.seen.shift()?.length ?? 0;
  }

  private write(data: Uint8Array | string): void {
    const { stdout } = process;
    if (this.closed || stdout.write(data)) return;
    this.enqueue(() => (stdout.writableNeedDrain ? new Promise((done) => stdout.once("drain", done)) : undefined));
  }

  private enqueue(step: () => Promise<void> | void): void {
    if (this.queued++ === 0) this.attachment.pause();
    this.queue = this.queue
      .then(step)
      .catch((error: unknown) => {
        this.failure ??= error;
        this.attachment.detach();
      })
      .then(() => {
        if (--this.queued === 0) this.attachment.unpause();
      });
  }
}

/** Row by row, because many terminals answer "erase the screen" by copying it into the scrollback. */
function eraseRows(rows: number): string {
  return `\x1b[H\x1b[2K${"\x1b[B\x1b[2K".repeat(rows - 1)}`;
}
