import { toMooringError } from "../../core/errors.js";
import type { Thread } from "../../core/thread.js";
import type { Preview } from "./frame.js";

/** Calls `show` with a thread's preview, and again whenever that changes, until `signal` aborts. */
export type PreviewSource = (thread: Thread, show: (preview: Preview) => void, signal: AbortSignal) => Promise<void>;

/** Rows that the selection only passes over are not fetched. */
const PAUSE_MS = 80;
const KEPT = 100;
const NONE: Preview = { lines: [] };

/** Follows the preview of the selected thread. */
export class Previews {
  /** The latest by ref, which is shown until a fresh one comes. */
  private readonly known = new Map<string, Preview>();
  private version: string | undefined;
  private following: AbortController | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly source: PreviewSource,
    private readonly changed: () => void,
  ) {}

  /** What there is to show for `thread` so far. Stops work on any other. */
  of(thread: Thread | undefined): Preview {
    const version = thread && versionOf(thread);
    if (version !== this.version) {
      this.version = version;
      this.following?.abort();
      clearTimeout(this.timer);
      if (thread && !thread.cached) this.timer = setTimeout(() => this.follow(thread), PAUSE_MS);
    }
    return (thread && this.known.get(thread.ref)) ?? NONE;
  }

  private follow(thread: Thread): void {
    this.following = new AbortController();
    const { signal } = this.following;
    const show = (preview: Preview): void => {
      if (signal.aborted) return;
      this.known.delete(thread.ref);
      this.known.set(thread.ref, preview);
      for (const ref of [...this.known.keys()].slice(0, -KEPT)) this.known.delete(ref);
      this.changed();
    };
    this.source(thread, show, signal).catch((error: unknown) =>
      show({ lines: [{ text: `No preview. ${toMooringError(error).message}`, tone: "dim" }] }),
    );
  }
}

/** Changes when the preview has to be begun again. A run's screen follows itself. */
function versionOf({ ref, run, state, activity, waitingSince, updatedAt, cached }: Thread): string {
  return JSON.stringify([ref, state, cached, run ? [run.id, activity === "waiting", waitingSince] : updatedAt]);
}
