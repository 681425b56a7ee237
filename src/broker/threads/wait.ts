import { hasCode } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread, ThreadChange } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { asSaved, changeOf, followHost } from "./follow.js";
import { type Located, relocate, resolveThread } from "./resolve.js";

/** Resolves as soon as one of the threads needs a person, is idle or has no writer, which may be at once. */
export async function waitForAny(broker: Broker, names: string[]): Promise<ThreadChange> {
  const threads = await Promise.all(names.map((name) => resolveThread(broker, name)));
  const already = threads.map(({ thread }) => eventIfAtRest(thread)).find(Boolean);
  if (already) return already;
  const done = new AbortController();
  const waiting = broker.with({ signal: done.signal });
  try {
    return await new Promise((resolve, reject) => {
      for (const host of new Set(threads.map((one) => one.host))) {
        followHost(waiting, host, async () => {
          for (const located of threads.filter((one) => one.host === host)) {
            const event = eventIfAtRest(await currentState(waiting, located));
            if (event) return resolve(event);
          }
        }).catch(reject);
      }
    });
  } finally {
    done.abort();
  }
}

function eventIfAtRest(thread: Thread): ThreadChange | undefined {
  if (thread.state === "unknown") {
    throw new Refusal("unknown_state", `Mooring cannot tell what ${nameThread(thread)} is doing: ${thread.reason}.`);
  }
  if (thread.state === "saved") return changeOf("ended", thread);
  return thread.activity === "waiting" || thread.activity === "idle" ? changeOf(thread.activity, thread) : undefined;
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
