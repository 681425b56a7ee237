import { hostname } from "node:os";
import type { NoticeReceiver } from "../../protocol/runs.js";
import type { Broker } from "../broker.js";

/** Where `host` is to post its notices, and what it calls itself in them. Nothing without `[notify]`. */
export async function findNoticeReceiver(broker: Broker, host: string): Promise<NoticeReceiver | undefined> {
  const { notify } = await broker.settings();
  // Parsing leaves only ASCII, which the host's Python needs. On a phone, "local" would name nothing.
  return notify && { url: new URL(notify.url).href, host: host === "local" ? hostname() : host };
}
