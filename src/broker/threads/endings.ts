import { iso, makeRef, toThread } from "../../catalog/to-thread.js";
import type { EndedRun } from "../../core/endings.js";
import { hasCode } from "../../core/errors.js";
import { parseThreadName, type ThreadName } from "../../core/names.js";
import { oneLine, plainText } from "../../core/text.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { addressOf, Missing, resolveThread } from "./resolve.js";

/** What is kept of the last run of a saved thread, or of a run that left no thread. Null if nothing is. */
export async function readEnding(broker: Broker, text: string): Promise<EndedRun | null> {
  try {
    const found = await orEndedRun(broker, text, resolveThread(broker, text));
    if ("exit" in found) return found;
    const { thread } = found;
    const ended = thread.state === "saved" && (await askForEnding(broker, { host: thread.host, ...addressOf(thread) }));
    return ended ? { ...ended, thread } : null;
  } catch (error) {
    if (hasCode(error, "not_found")) return null;
    throw error;
  }
}

/** What `resolving` gives for the name; or, if no thread ever had that name, the run that had it and is over. */
export async function orEndedRun<T>(broker: Broker, text: string, resolving: Promise<T>): Promise<T | EndedRun> {
  try {
    return await resolving;
  } catch (error) {
    if (!(error instanceof Missing) || error.former) throw error;
    const ended = await askForEnding(broker, parseThreadName(text));
    if (!ended?.thread.empty) throw error;
    return ended;
  }
}

async function askForEnding(broker: Broker, { host, id, storeKey }: ThreadName): Promise<EndedRun | undefined> {
  const hosts = host ? [host] : await broker.hosts();
  const answers = await Promise.all(askHosts(hosts, (one) => broker.ask(one, "runs.ending", { id, storeKey })));
  for (const answer of answers) {
    if (answer.error || !answer.value.found) continue;
    const { site, ending } = answer.value.found;
    const { run, status, reason, rows, cols, partial } = ending;
    const thread = {
      ...toThread(answer.host, site, null, undefined),
      ref: makeRef(answer.host, ending.thread ?? run, site.key),
      id: ending.thread,
      empty: !ending.saved,
      directory: ending.directory,
      createdAt: iso(ending.startedMs),
      updatedAt: iso(ending.endedMs),
    };
    const exit = { run, status, reason: reason && oneLine(reason), at: iso(ending.endedMs) };
    return { thread, exit, screen: plainText(ending.screen), rows, cols, partial };
  }
  return undefined;
}
