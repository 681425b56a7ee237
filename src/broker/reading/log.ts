import { iso } from "../../catalog/to-thread.js";
import type { Broker } from "../broker.js";
import { addressOf, resolveEvenIfGone } from "../threads/resolve.js";

export interface LoggedEvent {
  at: string;
  action: string;
  client: string | null;
  run: string | null;
  detail: string | null;
}

/** Who did what to a thread, oldest first. It works for a deleted thread too. */
export async function readLog(broker: Broker, text: string): Promise<{ ref: string; events: LoggedEvent[] }> {
  const thread = await resolveEvenIfGone(broker, text);
  const { events } = await broker.ask(thread.host, "threads.log", addressOf(thread));
  return { ref: thread.ref, events: events.map(({ ms, ...event }) => ({ at: iso(ms), ...event })) };
}
