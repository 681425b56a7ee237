import type { Attachment, Replay } from "../../core/attachment.js";
import { Emulator, type Played } from "./emulator.js";
import { textOf } from "./text.js";

/** A screen that keeps changing is read this often. */
const READ_EVERY_MS = 200;
/** Enough of the latest output to find the same place in a later replay. */
const TAIL_BYTES = 4096;

/** A run's screen, kept up to date in memory. One that stands still costs nothing. */
export class LiveScreen {
  private emulator: Emulator | undefined;
  /** The last output at the present size. None while the emulator has only had a brief replay. */
  private tail: Buffer | undefined;
  private shown: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  private queue = Promise.resolve();
  private queued = 0;
  private isOver = false;

  constructor(
    private readonly view: Attachment,
    private readonly show: (text: string) => void,
  ) {}

  /** Calls `show` with the screen's text as it changes, until the run ends or `signal` aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    const leave = (): void => this.stop();
    signal.addEventListener("abort", leave);
    const running = this.view.run({
      replay: (replay) => this.play(() => this.replace(replay)),
      output: (bytes) =>
        this.play(() => {
          this.tail &&= Buffer.concat([this.tail, bytes]).subarray(-TAIL_BYTES);
          return this.emulator?.write(bytes);
        }),
      resized: (size) =>
        this.play(() => {
          this.tail &&= Buffer.alloc(0);
          this.emulator?.resize(size);
        }),
      reconnecting: () => {},
    });
    if (signal.aborted) leave();
    try {
      await running;
    } finally {
      signal.removeEventListener("abort", leave);
      (await this.take())?.emulator.terminal.dispose();
    }
  }

  /** Stops following, and hands over what has been played, which saves an attach from playing it all again. */
  async take(): Promise<Played | undefined> {
    this.stop();
    await this.queue;
    const { emulator, tail } = this;
    this.emulator = undefined;
    return emulator && { emulator, tail: tail ?? Buffer.alloc(0) };
  }

  private stop(): void {
    this.isOver = true;
    clearTimeout(this.timer);
    this.view.detach();
  }

  private async replace(replay: Replay): Promise<void> {
    const next = await Emulator.after(replay);
    this.emulator?.terminal.dispose();
    this.emulator = next;
    this.tail = replay.brief ? undefined : Buffer.from(replay.segments.at(-1)?.bytes.subarray(-TAIL_BYTES) ?? []);
  }

  /** The keeper skips a viewer ahead that is held back, so a flood never piles up here. */
  private play(step: () => Promise<void> | void): void {
    if (this.queued++ === 0) this.view.pause();
    this.queue = this.queue
      .then(() => (this.isOver ? undefined : step()))
      .catch(() => {
        this.tail = undefined;
        this.stop();
      })
      .then(() => {
        if (!this.isOver) this.timer ??= setTimeout(() => this.read(), this.shown === undefined ? 0 : READ_EVERY_MS);
        if (--this.queued === 0) this.view.unpause();
      });
  }

  private read(): void {
    this.timer = undefined;
    const text = this.emulator && textOf(this.emulator);
    if (text !== undefined && text !== this.shown) this.show(text);
    this.shown = text;
  }
}
