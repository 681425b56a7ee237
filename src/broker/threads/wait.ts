import { hasCode } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread, ThreadChange } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { orEndedRun } from "./endings.js";
import { asSaved, changeOf, followHost, hasTurnAhead } from "./follow.js";
import { resolveThread } from "./resolve.js";

/** Hears of a thread that is at rest, and says whether that is enough. */
type Listener = (change: ThreadChange) => "enough" | "next_thread" | "keep_waiting";

/** Resolves as soon as one of the threads needs a person, is idle or has no writer, which may be at once. */
export async function waitForAny(broker: Broker, names: string[]): Promise<ThreadChange> {
  return awaitRest(broker, await resolveAll(broker, names), () => "enough");
}

/** Reports each thread once, as it comes to one of those states, and resolves when all have. */
export async function waitForAll(
  broker: Broker,
  names: string[],
  report: (change: ThreadChange) => void,
): Promise<void> {
  await awaitRest(broker, await resolveAll(broker, names), (change) => {
    report(change);
    return "next_thread";
  });
}

/** Gives the last change that was heard. A thread is not idle while a prompt is about to have its turn. */
export async function awaitRest(broker: Broker, threads: Thread[], hear: Listener): Promise<ThreadChange> {
  const left = new Set(threads);
  const done = new AbortController();
  const waiting = broker.with({ signal: done.signal });
  let last: ThreadChange | undefined;

  /** True if the thread is idle only for the moment. */
  const judge = async (named: Thread, now: Thread): Promise<boolean> => {
    const change = changeIfAtRest(now);
    if (change?.event === "idle" && (await hasTurnAhead(waiting, now))) return true;
    const answer = change && !done.signal.aborted && hear(change);
    if (answer === "next_thread") left.delete(named);
    if (answer === "enough" || (answer && left.size === 0)) {
      last = change;
      done.abort();
    }
    return false;
  };
  const look = async (host: string): Promise<boolean> => {
    let mustLookAgain = false;
    for (const thread of [...left].filter((one) => one.host === host)) {
      if (await judge(thread, await currentState(waiting, thread))) mustLookAgain = true;
    }
    return mustLookAgain;
  };

  try {
    for (const thread of threads) await judge(thread, thread);
    const hosts = new Set([...left].map(({ host }) => host));
    if (!last) await Promise.all([...hosts].map((host) => followHost(waiting, host, () => look(host))));
  } catch (error) {
    if (!last) throw error;
  } finally {
    done.abort();
  }
  if (!last) throw new Refusal("bad_usage", "Which threads?");
  return last;
}

/** Each thread once. A run that has ended without leaving a thread counts as one that is saved. */
async function resolveAll(broker: Broker, names: string[]): Promise<Thread[]> {
  const found = await Promise.all(names.map((name) => orEndedRun(broker, name, resolveThread(broker, name))));
  return [...new Map(found.map(({ thread }) => [thread.ref, thread])).values()];
}

function changeIfAtRest(thread: Thread): ThreadChange | undefined {
  if (thread.state === "unknown") {
    throw new Refusal("unknown_state", `Mooring cannot tell what ${nameThread(thread)} is doing: ${thread.reason}.`);
  }
  if (thread.state === "saved") return changeOf("ended", thread);
  return thread.activity === "waiting" || thread.activity === "idle" ? changeOf(thread.activity, thread) : undefined;
}

async function currentState(broker: Broker, thread: Thread): Promise<Thread> {
  try {
    return (await resolveThread(broker, thread.ref)).thread;
  } catch (error) {
    // It was deleted or moved, or its run ended before anything was saved.
    if (hasCode(error, "not_found", "moved")) return asSaved(thread);
    throw error;
  }
}
