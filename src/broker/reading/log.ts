import { iso } from "../../catalog/to-thread.js";
import * as replies from "../../hosts/replies.js";
import type { Broker } from "../broker.js";
import { resolveEvenIfGone } from "../threads/resolve.js";

export interface ThreadEvent {
  at: string;
  action: string;
  client: string | null;
  run: string | null;
  detail: string | null;
}

/** Who did what to a thread, oldest first. It works for a deleted thread too. */
export async function readLog(broker: Broker, text: string): Promise<{ ref: string; events: ThreadEvent[] }> {
  const { ref, host, id, storeKey } = await resolveEvenIfGone(broker, text);
  const { events } = await broker.call(host, "threads.log", { store: storeKey, id }, replies.events);
  return { ref, events: events.map(({ ms, ...event }) => ({ at: iso(ms), ...event })) };
}
