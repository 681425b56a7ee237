import { toMooringError } from "../../core/errors.js";
import type { Thread } from "../../core/thread.js";

/** Rows that the selection only passes over are not fetched. */
const PAUSE_MS = 80;
const LIVE_REFRESH_MS = 1500;

/** Fetches the preview of the selected thread, and keeps that of a live run up to date. */
export class Previews {
  private readonly texts = new Map<string, string>();
  private wanted: Thread | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly fetch: (thread: Thread) => Promise<string>,
    private readonly changed: () => void,
  ) {}

  /** What there is to show for `thread` so far. Stops work on any other. */
  of(thread: Thread | undefined): string {
    if (thread !== this.wanted) {
      this.wanted = thread;
      clearTimeout(this.timer);
      if (thread) this.schedule(thread, PAUSE_MS);
    }
    return (thread && this.texts.get(thread.ref)) ?? "";
  }

  private schedule(thread: Thread, delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(async () => {
      const text = await this.fetch(thread).catch((error) => `No preview. ${toMooringError(error).message}`);
      this.texts.set(thread.ref, text);
      if (thread !== this.wanted) return;
      if (thread.run) this.schedule(thread, LIVE_REFRESH_MS);
      this.changed();
    }, delayMs);
  }
}
