import { iso } from "../../catalog/to-thread.js";
import type { EndedRun } from "../../core/endings.js";
import { parseThreadName } from "../../core/names.js";
import type { Broker } from "../broker.js";
import { orEndedRun } from "../threads/endings.js";
import { addressOf, resolveEvenIfGone } from "../threads/resolve.js";

export interface LoggedEvent {
  at: string;
  action: string;
  client: string | null;
  run: string | null;
  detail: string | null;
}

export interface Log {
  ref: string;
  events: LoggedEvent[];
}

/** Who did what to a thread, oldest first. It works for a deleted thread too, and for a run that left none. */
export async function readLog(broker: Broker, text: string): Promise<Log | (Log & Omit<EndedRun, "thread">)> {
  const found = await orEndedRun(broker, text, resolveEvenIfGone(broker, text));
  const { thread, ...ending } = "exit" in found ? found : { thread: found };
  const { host, ref } = thread;
  const { events } = await broker.ask(host, "threads.log", { ...addressOf(thread), id: parseThreadName(ref).id });
  return { ref, events: events.map(({ ms, ...event }) => ({ at: iso(ms), ...event })), ...ending };
}
