import type { Attachment, AttachmentListener, Replay, WindowSize } from "../../core/attachment.js";
import { oneLine } from "../../core/text.js";
import { END_SEQUENCES } from "../screen/modes.js";
import { windowSize } from "../tty.js";
import { type Alerts, POP_TITLE, PUSH_TITLE } from "./alerts.js";
import type { View } from "./view.js";

/** Enough of the latest output to find the same place in a later replay. */
const SEEN_BYTES = 4096;
const [REPEAT_MS, ANNOUNCE_MS] = [400, 4000];
/** How long the run has another size, so that it notices the change. */
const JIGGLE_MS = 150;

/** Shows an attachment on stdout, in the order in which things arrive. */
export class Display implements AttachmentListener {
  private drawn = false;
  private closed = false;
  private seen: Uint8Array[] = [];
  private seenBytes = 0;
  /** Steps that wait for the view, or for stdout to drain. Delivery is paused while there are any. */
  private queue: Promise<void> = Promise.resolve();
  private queued = 0;
  /** The output of the last step in the queue, which later output may still join. */
  private batch: Uint8Array[] | undefined;
  private failure: unknown;
  private readonly timers: NodeJS.Timeout[] = [];

  constructor(
    private readonly attachment: Attachment,
    private readonly view: View,
    private readonly alerts?: Alerts,
  ) {}

  replay(replay: Replay): void {
    this.enqueue(async () => {
      const { rows } = windowSize();
      // The first time, what the shell showed is scrolled away rather than erased.
      const blank = this.drawn ? this.view.undo() + eraseRows(rows) : PUSH_TITLE + "\n".repeat(rows);
      const screen = await this.view.replay(replay, Buffer.concat(this.seen).subarray(-SEEN_BYTES));
      this.drawn = true;
      this.write(Buffer.concat([Buffer.from(`${blank}\x1b[H`), Buffer.from(screen)]));
      this.writeAlerts();
      this.seen = [];
      this.seenBytes = 0;
      for (const { bytes } of replay.segments) this.remember(bytes);
    });
  }

  output(bytes: Uint8Array): void {
    if (this.batch) this.batch.push(bytes);
    else if (this.queued === 0) {
      const showing = this.show(bytes);
      if (showing) this.enqueue(() => showing);
    } else {
      const batch = [bytes];
      this.enqueue(() => {
        if (this.batch === batch) this.batch = undefined;
        return this.show(Buffer.concat(batch));
      });
      this.batch = batch;
    }
  }

  resized(size: WindowSize): void {
    this.enqueue(() => this.view.runResized(size));
  }

  reconnecting(attempt: number): void {
    this.clearTimers();
    this.notify(`link lost, reconnecting (try ${attempt}). Ctrl-\\ detaches.`);
  }

  sending(unsentBytes: number): void {
    this.notify(`still sending your input, ${Math.ceil(unsentBytes / 1000)} KB to go. Ctrl-\\ leaves without it.`);
  }

  get takesPastes(): boolean {
    return this.view.modes?.takesPastes ?? false;
  }

  /** Shows a notice for a few seconds while the run goes on drawing, and then has the run draw that row again. */
  announce(text: string): void {
    this.clearTimers();
    const after = (ms: number, step: () => void): unknown => this.timers.push(setTimeout(step, ms));
    const { attachment } = this;
    this.notify(oneLine(text));
    // The run's own answer to the key may have covered it.
    after(REPEAT_MS, () => this.notify(oneLine(text)));
    after(ANNOUNCE_MS, () => {
      const { rows, cols } = windowSize();
      this.enqueue(() => this.writeLastRow(""));
      attachment.resize({ rows: rows - 1 || 2, cols });
      setTimeout(() => attachment.resize(windowSize()), JIGGLE_MS).unref();
    });
  }

  /** Sends the title and the bell that are due. If the output is in the middle of something, they follow its end. */
  alert(): void {
    this.enqueue(() => this.writeAlerts());
  }

  windowResized(): void {
    this.enqueue(() => this.write(this.drawn ? this.view.windowResized() : ""));
  }

  /** Resolves once everything received is shown. */
  async flush(): Promise<void> {
    await this.queue;
    if (this.failure) throw this.failure;
  }

  /** Shows nothing further, and gives the sequences that leave the terminal as a shell expects it. */
  close(): string {
    this.closed = true;
    this.clearTimers();
    return this.drawn ? `${this.view.undo()}${POP_TITLE}${this.view.leave()}\x1b[J` : "";
  }

  /** Puts a notice on the last row. */
  private notify(text: string): void {
    this.enqueue(() => this.writeLastRow(`\x1b[7m${` mooring: ${text} `.slice(0, windowSize().cols - 1)}`));
  }

  /** Leaves the cursor, the pen and a half-written sequence as they were, for the output that follows. */
  private writeLastRow(text: string): void {
    const row = `\x18\x1b7${END_SEQUENCES}\x1b[?6l\x1b(B\x1b[${windowSize().rows}H\x1b[2K${text}\x1b[0m\x1b8`;
    this.write(Buffer.concat([Buffer.from(row), Buffer.from(this.view.modes?.unfinished ?? "", "latin1")]));
  }

  private writeAlerts(): void {
    const { modes } = this.view;
    const due = this.drawn && modes?.isAtBoundary && this.alerts?.take(modes.title);
    if (due) this.write(due);
  }

  private clearTimers(): void {
    for (const timer of this.timers.splice(0)) clearTimeout(timer);
  }

  /** Gives a promise only if the view needs time. */
  private show(bytes: Uint8Array): Promise<void> | void {
    this.remember(bytes);
    const shown = this.view.output(bytes);
    if (shown instanceof Promise) return shown.then((text) => this.write(text));
    this.write(shown);
    this.writeAlerts();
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
    this.batch = undefined;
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
