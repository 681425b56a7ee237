import { hasCode, toMooringError } from "../../core/errors.js";
import type { Thread, ThreadChange } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { knownHosts, readCatalog } from "./list.js";
import { refreshHost } from "./refresh.js";
import { addressOf, resolveThread } from "./resolve.js";

const MAX_BACKOFF_MS = 15_000;
const LOOK_AGAIN_MS = 300;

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
  // By account, so that two names for one host report each change once. A reboot changes a host's account.
  const lastSeen = new Map<string, Thread[]>();
  const accounts = new Map<string, string>();
  const look = async (host: string): Promise<boolean> => {
    await refreshHost(broker, host);
    const answered = [{ name: host, status: "ok" as const }];
    const [{ account = host, interrupted = [] } = {}] = await knownHosts(broker, answered);
    const live = (await readCatalog(broker, answered, { live: true })).map(({ thread }) => thread).filter(isWanted);
    const between = await findBetweenTurns(broker, lastSeen.get(account) ?? [], live);
    const now = live.map((thread): Thread => (between.includes(thread) ? { ...thread, activity: "working" } : thread));
    const changes = changesBetween(lastSeen.get(account) ?? [], now);
    const earlier = accounts.get(host) ?? account;
    if (earlier !== account) {
      const lost = lastSeen.get(earlier)?.filter((old) => !now.some((thread) => isSameRun(old, thread)));
      changes.unshift(...changesBetween(lost ?? [], []));
      lastSeen.delete(earlier);
    }
    for (const change of changes) {
      const { storeKey, id } = addressOf(change.thread);
      if (change.event === "ended")
        change.thread.interrupted = interrupted.some((one) => one.storeKey === storeKey && one.id === id);
      report(change);
    }
    accounts.set(host, account);
    lastSeen.set(account, now);
    return between.length > 0;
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

/**
 * Calls `look` at once and whenever something live has changed on the host. When it gives true it is soon called again,
 * for what the host does not tell of. A lost link is made again.
 */
export async function followHost(broker: Broker, host: string, look: () => Promise<boolean>): Promise<never> {
  for (let failures = 0; ; failures++) {
    try {
      for await (const _ of await broker.withHelper(host, async (helper) => helper.changes())) {
        while (await look()) await broker.pause(LOOK_AGAIN_MS);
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

/** Whether a thread that was seen idle has a prompt that is about to have its turn. */
export async function hasTurnAhead(broker: Broker, thread: Thread): Promise<boolean> {
  if (!thread.run) return false;
  const { storeKey } = addressOf(thread);
  return (await broker.ask(thread.host, "activity.ahead", { storeKey, run: thread.run.id })).hasTurn;
}

/** The threads that have gone idle, but only until their next prompt is typed. */
async function findBetweenTurns(broker: Broker, before: Thread[], now: Thread[]): Promise<Thread[]> {
  const idle = changesBetween(before, now).flatMap(({ event, thread }) => (event === "idle" ? thread : []));
  const ahead = await Promise.all(idle.map((thread) => hasTurnAhead(broker, thread)));
  return idle.filter((_, at) => ahead[at]);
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
  return { ...thread, state: "saved", activity: null, waitingSince: null, run: null, reason: null, interrupted: false };
}
