import type { Running, Screen } from "../../api/types.js";
import type { Attachment, Ending } from "../../core/attachment.js";
import { harnessFailed, takenOver } from "../../core/endings.js";
import { nameThread, typeThread } from "../../core/names.js";
import { oneLine } from "../../core/text.js";
import type { Thread } from "../../core/thread.js";
import type { Context } from "../context.js";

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
  const [{ thread, run, epoch }, { runInTerminal, windowSize }] = await Promise.all([
    getting,

    import("../../terminal/session/session.js"),
  ]);
  const attachment = await api.runs.attach(thread, run, windowSize(), epoch);
  const ending = await runInTerminal(attachment);
  if (ending.kind === "detached" && ending.unsentBytes)
    out.warn(`The last ${Math.ceil(ending.unsentBytes / 1000)} KB of your input may not have arrived.`);
  if (ending.kind === "detached" && options.persist === "none") out.note("Detached; the run ends with this link.");
  else reportEnding(context, onScreen(thread, attachment), ending);
}

/** Says why an attachment is over. A takeover and a harness that failed are errors. */
export function reportEnding({ out }: Context, thread: Thread, ending: Ending): void {
  if (ending.kind === "taken_over") throw takenOver(thread, ending.by);
  if (ending.kind === "exited" && ending.status !== 0) throw harnessFailed(thread, ending);
  if (ending.kind === "detached")
    out.note(`Detached; it is still running.\n  come back:  mooring resume ${typeThread(thread)}`);
  else if (ending.reason) out.note(`The run ended: ${ending.reason}.`);
}

/** The thread that the run shows now, as far as its id tells. The harness may have switched since `thread` was looked up. */
function onScreen(thread: Thread, { threadId }: Attachment): Thread {
  return threadId === undefined || threadId === thread.id ? thread : { ...thread, id: threadId, title: null };
}
