import { addAbortSignal } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { hasCode, MooringError, toMooringError } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { knownHosts, readCatalog } from "./list.js";
import { refreshHost } from "./refresh.js";
import { type Located, relocate } from "./resolve.js";

/** A thread has come to need a person, gone idle, or lost its writer. */
export interface ThreadEvent {
  event: "waiting" | "idle" | "ended";
  at: string;
  thread: Thread;
}

const MAX_BACKOFF_MS = 15_000;

/** Resolves as soon as one of the threads needs a person, is idle or has no writer, which may be at once. */
export async function waitForAny(broker: Broker, threads: Located[]): Promise<ThreadEvent> {
  const already = threads.map(({ thread }) => eventIfAtRest(thread)).find(Boolean);
  if (already) return already;
  const done = new AbortController();
  try {
    return await new Promise((resolve, reject) => {
      for (const host of new Set(threads.map((one) => one.host))) {
        followHost(broker, host, done.signal, async () => {
          for (const located of threads.filter((one) => one.host === host)) {
            const event = eventIfAtRest(await currentState(broker, located));
            if (event) return resolve(event);
          }
        }).catch(reject);
      }
    });
  } finally {
    done.abort();
  }
}

/**
 * Reports each change on all hosts, or to the threads in `only`, until `signal` aborts. Threads that need a person
 * already are reported first. A host that fails for good is left out; when the last one does, this rejects.
 */
export async function followThreads(
  broker: Broker,
  only: Located[],
  signal: AbortSignal,
  report: (event: ThreadEvent) => void,
): Promise<void> {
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
    followHost(broker, host, signal, () => look(host)).catch((error) => {
      if (--left === 0) throw error;
      broker.warn(`${host} is left out: ${toMooringError(error).message}`);
    });
  await Promise.all(hosts.map(follow));
}

function eventIfAtRest(thread: Thread): ThreadEvent | undefined {
  if (thread.state === "unknown") {
    throw new MooringError(
      "unknown_state",
      `Mooring cannot tell what ${nameThread(thread)} is doing: ${thread.reason}.`,
    );
  }
  if (thread.state === "saved") return eventOf("ended", thread);
  return thread.activity === "waiting" || thread.activity === "idle" ? eventOf(thread.activity, thread) : undefined;
}

async function currentState(broker: Broker, located: Located): Promise<Thread> {
  try {
    return (await relocate(broker, located)).thread;
  } catch (error) {
    // It was deleted or moved, or its run ended before anything was saved.
    if (hasCode(error, "not_found", "moved")) return asSaved(located.thread);
    throw error;
  }
}

function changesBetween(before: Thread[], now: Thread[]): ThreadEvent[] {
  const isSame = (a: Thread, b: Thread): boolean => (a.id === b.id && a.store === b.store) || isSameRun(a, b);
  const ended = before.filter((old) => old.state !== "moving" && !now.some((thread) => isSame(old, thread)));
  const changed = now.flatMap((thread) => {
    const earlier = before.filter((old) => isSame(old, thread)).map(({ activity }) => activity);
    if (thread.activity === "waiting" && !earlier.includes("waiting")) return eventOf("waiting", thread);
    // A harness that has only just started is idle too, but has finished nothing.
    const wasBusy = earlier.includes("working") || earlier.includes("waiting");
    return thread.activity === "idle" && wasBusy ? eventOf("idle", thread) : [];
  });
  return [...ended.map((thread) => eventOf("ended", asSaved(thread))), ...changed];
}

/** A run goes on when its harness names its thread, or switches to another. */
function isSameRun(a: Thread, b: Thread): boolean {
  return a.run !== null && a.run.id === b.run?.id;
}

/** Calls `look` at once and whenever something live has changed on the host. A lost link is made again. */
async function followHost(broker: Broker, host: string, signal: AbortSignal, look: () => Promise<void>): Promise<void> {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const { stream } = await (await broker.link(host)).open("activity.follow", {}, z.object({}));
      for await (const _ of addAbortSignal(signal, stream)) {
        await look();
        if (failures > 0) broker.notify(`${host} is back.`);
        failures = 0;
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!hasCode(error, "unreachable")) throw error;
      if (failures === 0) broker.warn(`${error.message} Trying again until it answers.`);
      broker.disconnect(host);
    }
    await delay(Math.min(MAX_BACKOFF_MS, 500 * 2 ** failures), undefined, { signal }).catch(() => {});
  }
}

function eventOf(event: ThreadEvent["event"], thread: Thread): ThreadEvent {
  return { event, at: new Date().toISOString(), thread };
}

function asSaved(thread: Thread): Thread {
  return { ...thread, state: "saved", activity: null, run: null, reason: null };
}
