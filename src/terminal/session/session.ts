import type { Attachment, Ending } from "../../core/attachment.js";
import { nextWaiting } from "../../core/attention.js";
import type { Listing, Thread } from "../../core/thread.js";
import type { Played } from "../screen/emulator.js";
import { holdTerminal, windowSize } from "../tty.js";
import { Alerts } from "./alerts.js";
import { Display } from "./display.js";
import { Keyboard } from "./keyboard.js";
import { KeyDecoder } from "./keys.js";
import { Mirror } from "./mirror.js";
import { PassThrough } from "./pass-through.js";

export { windowSize };

/** The agents other than the one on screen. */
export interface Others {
  attached: Thread;
  /** The id of the run on screen, which may go on to another thread. */
  run: string;
  /** Calls `show` with the live threads after each change, until `signal` aborts. */
  follow(show: (listing: Listing) => void, signal: AbortSignal): void;
  /** False leaves the title and the bell alone. */
  alerts: boolean;
  /** How long a detach waits for its key to be pressed again, if another agent waits. */
  lingerMs: number;
}

/** `next` is the waiting agent that the user asked to go on to, by pressing the detach key twice. */
export type Outcome = Ending & { next?: Thread; waiting: number };

/** Joins this terminal to a run until the attachment is over. However that happens, the terminal is left clean. */
export async function runInTerminal(attachment: Attachment, others?: Others, played?: Played): Promise<Outcome> {
  const alerts = others && new Alerts(others.attached, others.run);
  const view = attachment.readOnly ? new Mirror() : new PassThrough(played);
  const display = new Display(attachment, view, others?.alerts ? alerts : undefined);
  const resize = (): void => {
    display.windowResized();
    attachment.resize(windowSize());
  };
  const over = new AbortController();
  const release = holdTerminal(() => display.close());
  const keys = new Keys(attachment, new Keyboard(attachment, display));
  process.stdout.on("resize", resize);
  try {
    others?.follow((listing) => {
      alerts?.update(listing);
      display.alert();
    }, over.signal);
    const ending = await attachment.run(display);
    await display.flush();
    const waiting = alerts?.waiting ?? [];
    const mayGoOn = ending.kind === "detached" && !ending.unsentBytes && waiting.length > 0;
    const goesOn = mayGoOn && (await keys.isPressedAgain(others?.lingerMs ?? 0));
    return { ...ending, next: goesOn ? nextWaiting(waiting) : undefined, waiting: waiting.length };
  } finally {
    over.abort();
    process.stdout.off("resize", resize);
    keys.stop();
    release();
  }
}

/**
 * Sends typed keys to the attachment, and detaches on the detach key. After that nothing is sent, and the keys that
 * end a watch insist on leaving.
 */
class Keys {
  private decoder: KeyDecoder;
  /** Looks for the detach key alone, once that has been pressed. */
  private afterDetach: KeyDecoder | undefined;
  private wasPressedAgain = false;
  private onPressedAgain = (): void => {};
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly attachment: Attachment,
    private readonly keyboard: Keyboard,
  ) {
    this.decoder = new KeyDecoder(attachment.readOnly);
    process.stdin.on("data", this.read).resume();
    if (process.stdin.isTTY || !attachment.readOnly) process.stdin.on("end", this.leave);
  }

  async isPressedAgain(patienceMs: number): Promise<boolean> {
    if (this.wasPressedAgain || patienceMs === 0) return this.wasPressedAgain;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.onPressedAgain = resolve;
      timer = setTimeout(resolve, patienceMs);
    });
    clearTimeout(timer);
    return this.wasPressedAgain;
  }

  stop(): void {
    clearTimeout(this.timer);
    this.keyboard.close();
    process.stdin.off("data", this.read).off("end", this.leave);
  }

  private readonly read = (bytes: Buffer): void => {
    clearTimeout(this.timer);
    this.lookForSecondPress(bytes);
    const { decoder } = this;
    const { forward, detach, rest } = decoder.feed(bytes);
    this.send(forward);
    if (detach) this.leave();
    else if (decoder.patienceMs !== null)
      this.timer = setTimeout(() => this.send(decoder.release()), decoder.patienceMs);
    if (rest) this.lookForSecondPress(rest);
  };

  private readonly leave = (): void => {
    this.keyboard.close();
    this.afterDetach ??= new KeyDecoder(false);
    this.decoder = new KeyDecoder(true);
    process.stdin.off("end", this.leave);
    this.attachment.detach();
  };

  private lookForSecondPress(bytes: Buffer): void {
    if (!this.afterDetach?.feed(bytes).detach) return;
    this.wasPressedAgain = true;
    this.onPressedAgain();
  }

  private send(bytes: Buffer): void {
    if (bytes.length > 0 && !this.attachment.readOnly && !this.afterDetach)
      this.keyboard.type(bytes.toString("latin1"));
  }
}
