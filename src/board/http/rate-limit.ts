const MINUTE_MS = 60_000;

/** Lets each key make `perMinute` requests at once, and gives them back evenly over a minute. */
export class RateLimit {
  /** For each key, when its allowance will be whole again. */
  private readonly wholeAt = new Map<string, number>();
  private sweptAt = 0;

  constructor(
    private readonly perMinute: number,
    private readonly clock: () => number = () => performance.now(),
  ) {}

  /** Counts a request, and gives 0; or else the milliseconds until there is room for it. */
  take(key: string): number {
    const now = this.clock();
    if (now - this.sweptAt > MINUTE_MS) {
      for (const [other, at] of this.wholeAt) if (at <= now) this.wholeAt.delete(other);
      this.sweptAt = now;
    }
    const owedMs = Math.max(0, (this.wholeAt.get(key) ?? 0) - now) + MINUTE_MS / this.perMinute;
    if (owedMs > MINUTE_MS) return owedMs - MINUTE_MS;
    this.wholeAt.set(key, now + owedMs);
    return 0;
  }
}
