import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { asSaved } from "../threads/follow.js";
import type { Located } from "../threads/resolve.js";

/** Ends whatever writes the thread, and what its runs left behind. False if there was nothing to end. */
export async function stopThread(broker: Broker, { host, site, thread, live }: Located): Promise<boolean> {
  const request = { storeKey: site.key, id: thread.id, run: live.run?.id ?? null, client: broker.client };
  try {
    return (await broker.ask(host, "runs.stop", request)).stopped;
  } catch (error) {
    throw explain(error, thread, "stopped");
  }
}

export interface Stopped {
  status: "stopped" | "not_running";
  thread: Thread;
}

/** The same, with the thread as it is afterwards. */
export async function stopAndDescribe(broker: Broker, located: Located): Promise<Stopped> {
  const status = (await stopThread(broker, located)) ? "stopped" : "not_running";
  return { status, thread: asSaved(located.thread) };
}
