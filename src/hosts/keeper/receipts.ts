const LEAST_BYTES = 4096;
/** An eighth of the keeper's largest window. */
const MOST_BYTES = 256 << 10;
const SHARE = 8;
const PAUSE_MS = 20;

/**
 * Tells a keeper how much of its output has arrived, by which it paces the rest. Each receipt costs a packet and wakes
 * four processes, so while output comes fast each waits for an eighth of what has come since the last pause.
 */
export class Receipts {
  private arrived = 0;
  private receipted = 0;
  private receiptedAtPause = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly send: (count: number) => void) {}

  /** `total` counts from the start of the connection. */
  note(total: number): void {
    this.arrived = total;
    const share = Math.min(MOST_BYTES, (this.receipted - this.receiptedAtPause) / SHARE);
    if (total - this.receipted < Math.max(LEAST_BYTES, share)) return;
    this.give();
    this.timer = this.timer?.refresh() ?? setTimeout(() => this.slowDown(), PAUSE_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  /** The keeper may be waiting for what was held back. */
  private slowDown(): void {
    if (this.arrived - this.receipted >= LEAST_BYTES) this.give();
    this.receiptedAtPause = this.receipted;
  }

  private give(): void {
    this.send(this.arrived - this.receipted);
    this.receipted = this.arrived;
  }
}
