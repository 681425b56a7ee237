import type { Entry } from "../../core/conversation.js";
import { harnessFailed } from "../../core/endings.js";
import { nameThread, typeThread } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { readEntries } from "../reading/transcript.js";
import { readEnding } from "../threads/endings.js";
import { addressOf } from "../threads/resolve.js";
import { awaitRest } from "../threads/wait.js";

/** A harness calls itself idle before it has written its reply down. */
const FLUSH_WAIT_MS = 10_000;
const FLUSH_PAUSE_MS = 250;

/**
 * Waits for the turn of the prompt that a new run was given, also while that needs a person. The reply is null if the
 * turn ended with none, as a command's does.
 */
export async function awaitFirstReply(
  broker: Broker,
  started: Thread,
): Promise<{ thread: Thread; reply: string | null }> {
  let hasAsked = false;
  const { event, thread } = await awaitRest(broker, [started], (change) => {
    if (change.event !== "waiting") return "enough";
    if (!hasAsked) broker.notify(`${nameThread(change.thread)} needs you: mooring resume ${typeThread(change.thread)}`);
    hasAsked = true;
    return "keep_waiting";
  });
  const deadline = Date.now() + (event === "idle" ? FLUSH_WAIT_MS : 0);
  let last = await lastOfFirstTurn(broker, thread);
  while (last && last.kind !== "message" && Date.now() < deadline) {
    await broker.pause(FLUSH_PAUSE_MS);
    last = await lastOfFirstTurn(broker, thread);
  }
  if (last?.kind === "message") return { thread, reply: last.text };
  if (event === "idle") return { thread, reply: null };
  const ended = await readEnding(broker, thread.ref);
  if (ended) throw harnessFailed(thread, { ...ended.exit, lastOutput: ended.screen });
  throw new Refusal("harness_failed", `The run of ${nameThread(thread)} ended before it had replied.`);
}

async function lastOfFirstTurn(broker: Broker, thread: Thread): Promise<Entry | undefined> {
  let last: Entry | undefined;
  for await (const entry of readEntries(broker, {
    host: thread.host,
    site: { key: addressOf(thread).storeKey },
    thread,
  })) {
    if (entry.kind === "rewind" || (entry.kind === "prompt" && last && last.kind !== "prompt")) break;
    last = entry;
  }
  return last;
}
