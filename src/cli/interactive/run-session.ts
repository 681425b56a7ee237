import { setTimeout as delay } from "node:timers/promises";
import type { Api } from "../../api/api.js";
import type { Running, Screen } from "../../api/types.js";
import type { Attachment, Ending } from "../../core/attachment.js";
import { harnessFailed, takenOver } from "../../core/endings.js";
import { nameThread, typeThread } from "../../core/names.js";
import { counted, oneLine } from "../../core/text.js";
import type { Thread } from "../../core/thread.js";
import type { Others, Outcome } from "../../terminal/session/session.js";
import { windowSize } from "../../terminal/tty.js";
import type { Context } from "../context.js";

/** The other hosts are left alone until the screen is there. A short visit never logs in to them. */
const FOLLOW_AFTER_MS = 1000;
const SECOND_PRESS_MS = 600;

/**
 * Gets a run and attaches to it; or, without a screen, prints it. The terminal's code loads while the host is asked.
 */
export async function enterRun(
  context: Context,
  options: { screen?: Screen; persist?: string },
  getRun: () => Promise<Running & { epoch?: number }>,
): Promise<void> {
  const { api, out } = context;
  if (!options.screen) {
    const { run: _, ...document } = await getRun();
    out.result(document, () => oneLine(document.thread.ref));
    if (!out.json)
      out.note(`${nameThread(document.thread)} is running.\n  attach:  mooring resume ${typeThread(document.thread)}`);
    return;
  }
  const getting = getRun();
  await Promise.race([api.loggedIn, getting]);
  const [{ thread, run, epoch }, { runInTerminal }] = await Promise.all([
    getting,
    import("../../terminal/session/session.js"),
  ]);
  const attachment = await api.runs.attach(thread, run, windowSize(), epoch);
  const others = { attached: thread, run, follow: followLater(api), alerts: true, lingerMs: SECOND_PRESS_MS };
  const outcome = await runInTerminal(attachment, others);
  const { next } = outcome;
  if (next) {
    const screen = { ...options.screen, size: windowSize() };
    return enterRun(context, { screen }, () => api.runs.resume(next.ref, { screen, args: [] }));
  }
  if (outcome.kind === "detached" && outcome.unsentBytes) out.warn(describeUnsent(outcome.unsentBytes));
  if (outcome.kind === "detached" && options.persist === "none") out.note("Detached; the run ends with this link.");
  else reportEnding(context, onScreen(thread, attachment), outcome);
}

/** Says why an attachment is over. A takeover and a harness that failed are errors. */
export function reportEnding({ out }: Context, thread: Thread, ending: Outcome): void {
  throwIfFailed(thread, ending);
  if (ending.kind === "detached")
    out.note(`Detached; it is still running.\n  come back:  mooring resume ${typeThread(thread)}`);
  else if (ending.kind === "exited" && ending.reason) out.note(`The run ended: ${ending.reason}.`);
  if (ending.waiting > 0)
    out.note(
      `${counted(ending.waiting, "other agent waits", "other agents wait")}.\n  go there:  mooring resume --next`,
    );
}

export function throwIfFailed(thread: Thread, ending: Ending): void {
  if (ending.kind === "taken_over") throw takenOver(thread, ending.by);
  if (ending.kind === "exited" && ending.status !== 0) throw harnessFailed(thread, ending);
}

export function describeUnsent(bytes: number): string {
  return `The last ${Math.ceil(bytes / 1000)} KB of your input may not have arrived.`;
}

/** The thread that the run shows now, as far as its id tells. The harness may have switched since `thread` was looked up. */
export function onScreen(thread: Thread, { threadId }: Attachment): Thread {
  return threadId === undefined || threadId === thread.id ? thread : { ...thread, id: threadId, title: null };
}

/** Whatever goes wrong with this must not disturb the agent on screen. */
function followLater(api: Api): Others["follow"] {
  return async (show, signal) => {
    try {
      await delay(FOLLOW_AFTER_MS, undefined, { signal });
      if ((await api.client.settings()).terminal.alerts === false) return;
      await (await api.with({ signal }).live.open(show, { liveOnly: true })).closed;
    } catch {}
  };
}
