import { addAbortSignal, Readable } from "node:stream";

/** Yields at once, and after each change. Changes that come while its reader is busy count as one. */
export class Changes extends Readable {
  private hasEnded = false;

  constructor() {
    super({ objectMode: true, read: () => {} });
  }

  /** Yields once more, as after a change. */
  nudge(): void {
    if (this.readableLength === 0 && !this.hasEnded) this.push(true);
  }

  finish(): void {
    this.hasEnded = true;
    this.push(null);
  }
}

/** Shares one stream of a host's "look again" among any number of subscribers. It is open while there is one. */
export class Watcher {
  private readonly subscribers = new Set<Changes>();
  private following: AbortController | undefined;

  constructor(private readonly open: (signal: AbortSignal) => Promise<Readable>) {}

  subscribe(): Changes {
    const subscriber = new Changes();
    this.subscribers.add(subscriber);
    subscriber.on("close", () => {
      if (this.subscribers.delete(subscriber) && this.subscribers.size === 0) this.stop();
    });
    if (this.following) subscriber.nudge();
    else void this.follow();
    return subscriber;
  }

  private async follow(): Promise<void> {
    this.following = new AbortController();
    const { signal } = this.following;
    let failure: Error | undefined;
    try {
      for await (const _ of addAbortSignal(signal, await this.open(signal))) {
        for (const subscriber of this.subscribers) subscriber.nudge();
      }
    } catch (error) {
      failure = error as Error;
    }
    if (signal.aborted) return;
    for (const subscriber of this.subscribers) {
      if (failure) subscriber.destroy(failure);
      else subscriber.finish();
    }
    this.stop();
  }

  private stop(): void {
    this.subscribers.clear();
    this.following?.abort();
    this.following = undefined;
  }
}
