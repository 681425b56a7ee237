import * as replies from "../../hosts/replies.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import type { Located } from "../threads/resolve.js";

/** Ends whatever writes the thread, and what its runs left behind. False if there was nothing to end. */
export async function stopThread(broker: Broker, { host, site, thread, live }: Located): Promise<boolean> {
  const request = { store: site.key, id: thread.id, run: live.run?.id, client: broker.client };
  try {
    return (await broker.call(host, "runs.stop", request, replies.stopped)).stopped;
  } catch (error) {
    throw explain(error, thread, "stopped", {});
  }
}
