import type { Broker } from "../../broker/broker.js";
import { readDigest } from "../../broker/reading/transcript.js";
import { peek } from "../../broker/runs/attach.js";
import { takeOver } from "../../broker/runs/takeover.js";
import { browseThreads } from "../../broker/threads/browse.js";
import { resolveThread } from "../../broker/threads/resolve.js";
import type { Entry } from "../../core/conversation.js";
import { plainText } from "../../core/text.js";
import type { HostStatus, Thread } from "../../core/thread.js";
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
  const { broker } = context;
  const picked = await choose(broker);
  if (!picked) return;
  const { ref } = picked.thread;
  if (picked.action === "rm") return remove(context, [ref], {});
  if (picked.action === "resume") await resume(ref);
  else if (picked.action === "watch") await watchThread(context, ref);
  else {
    const options = { screen: requireScreen(), args: [] };
    await enterRun(context, options, async () => takeOver(broker, await resolveThread(broker, ref), options));
  }
}

async function choose(broker: Broker): Promise<Picked | null> {
  const closed = new AbortController();
  let hosts: HostStatus[] = [];
  let picked: Picked | null = null;
  broker.mayUseTerminal = false;
  try {
    picked = await runPicker({
      load: (show) =>
        browseThreads(broker, closed.signal, (listing) => {
          hosts = listing.hosts;
          show(listing);
        }),
      preview: (thread) => preview(broker, thread),
    });
    return picked;
  } finally {
    closed.abort();
    broker.mayUseTerminal = true;
    // A login that is still under way was started without the right to prompt.
    for (const { name, status } of hosts) if (name !== picked?.thread.host || status !== "ok") broker.disconnect(name);
  }
}

/** A live run's screen, or else the end of the conversation. */
async function preview(broker: Broker, thread: Thread): Promise<string> {
  const located = await resolveThread(broker, thread.ref);
  if (!located.live.run) {
    const { last } = await readDigest(broker, located, { last: PREVIEW_MESSAGES, subagents: false });
    return last.map(excerpt).join("\n");
  }
  const { screenText } = await import("../../terminal/screen/text.js");
  return (await screenText(await peek(broker, located))).replace(/\n{3,}/g, "\n\n");
}

/** The first lines of a prompt or a reply, wrapped to the window. */
function excerpt({ kind, text }: Pick<Entry, "kind" | "text">): string {
  const width = Math.max(1, windowSize().cols - 3);
  const lines =
    plainText(text.slice(0, 2000)).match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{${width}}`, "gu")) ?? [];
  const shown = lines.slice(0, PREVIEW_LINES).join("\n  ");
  return `${kind === "prompt" ? "›" : "•"} ${shown}${lines.length > PREVIEW_LINES ? "…" : ""}`;
}
