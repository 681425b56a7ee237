import { addAbortSignal, Readable } from "node:stream";

/** Shares one stream of a host's "look again" among any number of subscribers. It is open while there is one. */
export class Watcher {
  private readonly subscribers = new Set<Readable>();
  private following: AbortController | undefined;

  constructor(private readonly open: (signal: AbortSignal) => Promise<Readable>) {}

  /** Yields at once, and after each change. Changes that come while the subscriber is busy count as one. */
  subscribe(): Readable {
    const subscriber = new Readable({ objectMode: true, read: () => {} });
    this.subscribers.add(subscriber);
    subscriber.on("close", () => {
      if (this.subscribers.delete(subscriber) && this.subscribers.size === 0) this.stop();
    });
    if (this.following) subscriber.push(true);
    else void this.follow();
    return subscriber;
  }

  private async follow(): Promise<void> {
    this.following = new AbortController();
    const { signal } = this.following;
    let failure: Error | undefined;
    try {
      for await (const _ of addAbortSignal(signal, await this.open(signal))) {
        for (const subscriber of this.subscribers) if (subscriber.readableLength === 0) subscriber.push(true);
      }
    } catch (error) {
      failure = error as Error;
    }
    if (signal.aborted) return;
    for (const subscriber of this.subscribers) {
      if (failure) subscriber.destroy(failure);
      else subscriber.push(null);
    }
    this.stop();
  }

  private stop(): void {
    this.subscribers.clear();
    this.following?.abort();
    this.following = undefined;
  }
}
