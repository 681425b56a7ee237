import pLimit from "p-limit";
import { type MooringError, toMooringError } from "../../core/errors.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { asSaved } from "../threads/follow.js";
import { type Located, resolveThread } from "../threads/resolve.js";

const STOPS_AT_ONCE = 16;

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

/** Stops the threads side by side, since each may take seconds to end. A thread that is named twice counts once. */
export async function stopThreads(
  broker: Broker,
  names: string[],
): Promise<{ threads: (Thread & Pick<Stopped, "status">)[]; errors: MooringError[] }> {
  const limit = pLimit(STOPS_AT_ONCE);
  const errors: MooringError[] = [];
  const doEach = async <Item, Result>(items: Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> => {
    const settled = await Promise.allSettled(items.map((item) => limit(work, item)));
    errors.push(...settled.flatMap((one) => (one.status === "rejected" ? toMooringError(one.reason) : [])));
    return settled.flatMap((one) => (one.status === "fulfilled" ? [one.value] : []));
  };
  const found = await doEach([...new Set(names)], (name) => resolveThread(broker, name, { destructive: true }));
  const distinct = new Map(found.map((located) => [located.thread.ref, located]));
  const stopped = await doEach([...distinct.values()], (located) => stopAndDescribe(broker, located));
  return { threads: stopped.map(({ status, thread }) => ({ ...thread, status })), errors };
}
