import { isWaiting, waitStart } from "../../core/attention.js";
import { oneLine } from "../../core/text.js";
import type { Listing, Thread } from "../../core/thread.js";
import type { Modes } from "../screen/modes.js";

export const [PUSH_TITLE, POP_TITLE] = ["\x1b[22;0t", "\x1b[23;0t"];
const BELL = "\x07";
const MAX_BELLS = 10;

/** The title and the bell by which someone who is attached to one agent learns that others wait. */
export class Alerts {
  /** The others that wait, longest first. */
  waiting: Thread[] = [];
  private readonly sinceMs = Date.now();
  /** The waits that have been seen, for each host that has answered. They outlast a lost link. */
  private readonly known = new Map<string, Set<string>>();
  private bells = 0;
  private shown: { count: number; over: Modes["title"] } = { count: 0, over: undefined };

  constructor(
    private readonly attached: Thread,
    private readonly run: string,
  ) {}

  /** Takes the latest listing. A wait that began before this attachment is counted, but does not ring. */
  update({ threads, hosts }: Listing): void {
    this.waiting = threads.filter((thread) => isWaiting(thread) && thread.run?.id !== this.run);
    for (const { name } of hosts.filter(({ status }) => status === "ok")) {
      const here = this.waiting.filter(({ host }) => host === name);
      const earlier = this.known.get(name);
      const isNew = (thread: Thread): boolean =>
        earlier ? !earlier.has(nameWait(thread)) : Date.parse(waitStart(thread)) > this.sinceMs;
      this.bells = Math.min(MAX_BELLS, this.bells + here.filter(isNew).length);
      this.known.set(name, new Set(here.map(nameWait)));
    }
  }

  /** The sequences that are due, given the title that the agent last set. None of them changes the screen. */
  take(own: Modes["title"]): string {
    const count = this.waiting.length;
    const isCurrent = count === this.shown.count && (count === 0 || own === this.shown.over);
    const due = (isCurrent ? "" : this.title(count, own)) + BELL.repeat(this.bells);
    if (!isCurrent) this.shown = { count, over: own };
    this.bells = 0;
    return due;
  }

  private title(count: number, own: Modes["title"]): string {
    const { name, title, harness } = this.attached;
    const rest = oneLine(own?.text ?? name ?? title ?? harness).slice(0, 200);
    if (count > 0) return `\x1b]0;[${count} waiting] ${rest}${BELL}`;
    // A terminal that keeps a stack of titles gets the shell's back.
    return `\x1b]0;${rest}${BELL}${own ? "" : POP_TITLE + PUSH_TITLE}`;
  }
}

/** Only a keeper knows when a wait began. */
function nameWait({ run, ref, waitingSince }: Thread): string {
  return run ? `${run.id} ${waitingSince}` : ref;
}
