// For a caller that may act only on the runs that it has started, and so on no later run of the same thread.
import { makeRef } from "../../catalog/to-thread.js";
import { nameThread } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { asSaved } from "../threads/follow.js";
import { type Located, resolveThread } from "../threads/resolve.js";
import { cancelPrompt, listPrompts, type Sent, sendPrompt } from "./send.js";

/** Whether the thread's present run is one that the caller started. */
export type IsOwn = (thread: Thread) => boolean;

export async function promptOwnRun(broker: Broker, located: Located, isOwn: IsOwn, text: string): Promise<Sent> {
  return sendPrompt(broker, located, text, { onlyRun: await requireOwnRun(broker, located, isOwn) });
}

/** Those of `prompts` that are still parked are cancelled, or whoever resumed the thread would get them. */
export async function stopOwnRun(
  broker: Broker,
  located: Located,
  isOwn: IsOwn,
  prompts: Set<string>,
): Promise<Thread> {
  const { host, site, thread } = located;
  const run = await requireOwnRun(broker, located, isOwn);
  if (thread.run?.controller) {
    throw new Refusal("held", `${thread.run.controller.client} is attached to ${nameThread(thread)}.`);
  }
  // Named by its id alone, so that the host ends no run that has taken its place.
  await broker.ask(host, "runs.stop", { storeKey: site.key, id: null, run, client: broker.client });
  const left = thread.id === null ? [] : await listPrompts(broker, located);
  for (const { id, state } of left) if (state === "parked" && prompts.has(id)) await cancelPrompt(broker, located, id);
  return asSaved(thread);
}

async function requireOwnRun(broker: Broker, { host, site, thread, live }: Located, isOwn: IsOwn): Promise<string> {
  if (!live.run || !isOwn(thread)) {
    const why = live.state === "saved" ? "it is not running" : "its run is somebody else's";
    throw new Refusal("forbidden", `${nameThread(thread)} has no run that you started: ${why}.`);
  }
  // A person who attaches can turn the run to a thread of their own. A run's ref names the one that it began with.
  const first = await resolveThread(broker, makeRef(host, live.run.id, site.key));
  if (first.thread.id !== live.run.thread || (thread.id !== null && thread.id !== live.run.thread)) {
    throw new Refusal("forbidden", `The run of ${nameThread(thread)} no longer shows the thread that you started.`);
  }
  return live.run.id;
}
