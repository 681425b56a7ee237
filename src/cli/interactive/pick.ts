import { setImmediate } from "node:timers/promises";
import { type Api, SILENT } from "../../api/api.js";
import type { Entry } from "../../core/conversation.js";
import { plainText } from "../../core/text.js";
import type { Listing, Thread } from "../../core/thread.js";
import { type Picked, runPicker } from "../../terminal/picker/picker.js";
import { windowSize } from "../../terminal/tty.js";
import { remove } from "../commands/rm.js";
import { watchThread } from "../commands/watch.js";
import type { Context } from "../context.js";
import { requireScreen } from "../options/launch.js";
import { enterRun } from "./run-session.js";

const PREVIEW_MESSAGES = 12;
const PREVIEW_LINES = 4;

/** Lets the user choose a thread, and does what they ask with it. */
export async function pick(context: Context, resume: (ref: string) => Promise<void>): Promise<number | undefined> {
  const { api } = context;
  const picked = await choose(api);
  if (!picked) return;
  const { ref, host } = picked.thread;
  // What follows may last for hours. By the next turn of the event loop the picker's calls have let go of their links.
  await setImmediate();
  api.hosts.leaveUnused(host);
  if (picked.action === "rm") return remove(context, [ref], {});
  if (picked.action === "resume") await resume(ref);
  else if (picked.action === "watch") await watchThread(context, ref);
  else {
    const options = { screen: requireScreen(), args: [] };
    await enterRun(context, options, () => api.runs.takeOver(ref, options));
  }
}

async function choose(api: Api): Promise<Picked | null> {
  const closed = new AbortController();
  const quiet = api.with({ ...SILENT, signal: closed.signal });
  const browse = (show: (listing: Listing) => void): Promise<void> =>
    quiet.threads.browse(show).catch((error: unknown) => {
      if (!closed.signal.aborted) throw error;
    });
  try {
    return await runPicker({ load: browse, preview: (thread) => preview(quiet, thread) });
  } finally {
    closed.abort();
  }
}

/** A live run's screen, or else the end of the conversation. */
async function preview(api: Api, thread: Thread): Promise<string> {
  if (!thread.run) {
    const { last } = await api.threads.digest(thread.ref, { last: PREVIEW_MESSAGES });
    return last.map(excerpt).join("\n");
  }
  const { screenText } = await import("../../terminal/screen/text.js");
  return (await screenText((await api.runs.peek(thread.ref)).replay)).replace(/\n{3,}/g, "\n\n");
}

/** The first lines of a prompt or a reply, wrapped to the window. */
function excerpt({ kind, text }: Pick<Entry, "kind" | "text">): string {
  const width = Math.max(1, windowSize().cols - 3);
  const lines =
    plainText(text.slice(0, 2000)).match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "gu")) ?? [];
  const shown = lines.slice(0, PREVIEW_LINES).join("\n  ");
  return `${kind === "prompt" ? "›" : "•"} ${shown}${lines.length > PREVIEW_LINES ? "…" : ""}`;
}
