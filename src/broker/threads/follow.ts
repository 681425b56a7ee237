import { hasCode, toMooringError } from "../../core/errors.js";
import type { Thread, ThreadChange } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { knownHosts, readCatalog } from "./list.js";
import { refreshHost } from "./refresh.js";
import { resolveThread } from "./resolve.js";

const MAX_BACKOFF_MS = 15_000;

/**
 * Reports each change to the threads named, or to all, until the call is cancelled. Those that are live already are
 * reported first. A host that fails for good is left out; when the last one does, this rejects.
 */
export async function followThreads(
  broker: Broker,
  names: string[],
  report: (change: ThreadChange) => void,
): Promise<void> {
  const only = await Promise.all(names.map((name) => resolveThread(broker, name)));
  const hosts = only.length ? [...new Set(only.map(({ host }) => host))] : await broker.hosts();
  const isWanted = (thread: Thread): boolean =>
    only.length === 0 || only.some((one) => one.thread.ref === thread.ref || isSameRun(one.thread, thread));
  // By account, so that two names for one host report each change once.
  const lastSeen = new Map<string, Thread[]>();
  const look = async (host: string): Promise<void> => {
    await refreshHost(broker, host);
    const answered = [{ name: host, status: "ok" as const }];
    const account = (await knownHosts(broker, answered))[0]?.account ?? host;
    const live = (await readCatalog(broker, answered, { live: true })).map(({ thread }) => thread).filter(isWanted);
    for (const event of changesBetween(lastSeen.get(account) ?? [], live)) report(event);
    lastSeen.set(account, live);
  };
  let left = hosts.length;
  const follow = (host: string): Promise<void> =>
    followHost(broker, host, () => look(host)).catch((error) => {
      broker.context.signal?.throwIfAborted();
      if (--left === 0) throw error;
      broker.warn(`${host} is left out: ${toMooringError(error).message}`);
    });
  await Promise.all(hosts.map(follow));
}

/** Calls `look` at once and whenever something live has changed on the host. A lost link is made again. */
export async function followHost(broker: Broker, host: string, look: () => Promise<void>): Promise<never> {
  for (let failures = 0; ; failures++) {
    try {
      for await (const _ of await broker.withHelper(host, async (helper) => helper.changes())) {
        await look();
        if (failures > 0) broker.notify(`${host} is back.`);
        failures = 0;
      }
    } catch (error) {
      broker.context.signal?.throwIfAborted();
      if (!hasCode(error, "unreachable")) throw error;
      if (failures === 0) broker.warn(`${error.message} Trying again until it answers.`);
    }
    await broker.pause(Math.min(MAX_BACKOFF_MS, 500 * 2 ** failures));
  }
}

function changesBetween(before: Thread[], now: Thread[]): ThreadChange[] {
  const isSame = (a: Thread, b: Thread): boolean => (a.id === b.id && a.store === b.store) || isSameRun(a, b);
  const ended = before.filter((old) => old.state !== "moving" && !now.some((thread) => isSame(old, thread)));
  const changed = now.flatMap((thread) => {
    const earlier = before.filter((old) => isSame(old, thread));
    return eventsOf(thread, earlier).map((event) => changeOf(event, thread));
  });
  return [...ended.map((thread) => changeOf("ended", asSaved(thread))), ...changed];
}

function eventsOf({ state, activity }: Thread, earlier: Thread[]): ThreadChange["event"][] {
  const events: ThreadChange["event"][] = earlier.length === 0 && state !== "moving" ? ["started"] : [];
  const was = earlier.map((old) => old.activity);
  if ((activity === "waiting" || activity === "working") && !was.includes(activity)) events.push(activity);
  // A harness that has only just started is idle too, but has finished nothing.
  if (activity === "idle" && (was.includes("working") || was.includes("waiting"))) events.push("idle");
  return events;
}

/** A run goes on when its harness names its thread, or switches to another. */
function isSameRun(a: Thread, b: Thread): boolean {
  return a.run !== null && a.run.id === b.run?.id;
}

export function changeOf(event: ThreadChange["event"], thread: Thread): ThreadChange {
  return { event, at: new Date().toISOString(), thread };
}

export function asSaved(thread: Thread): Thread {
  return { ...thread, state: "saved", activity: null, run: null, reason: null };
}
