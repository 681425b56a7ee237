import { createHash } from "node:crypto";
import type { Broker } from "../../broker/broker.js";
import { readEntries } from "../../broker/reading/transcript.js";
import type { Entry } from "../../core/conversation.js";
import type { Thread } from "../../core/thread.js";
import type { Session } from "../operations/records.js";
import type { Board, Input } from "../operations/table.js";
import * as value from "../operations/values.js";
import { storeKey } from "./title.js";

/** Names an entry by its place and content, so that what replaces it after a rewind is a new entry. */
function keyOf({ index, kind, text }: Entry): string {
  return `sync-${index}-${createHash("sha256").update(`${kind} ${text}`).digest("hex").slice(0, 16)}`;
}

/** Sends the entries of a thread that its session lacks. */
export async function shareText(broker: Broker, board: Board, thread: Thread, session: Session): Promise<void> {
  const source = { host: thread.host, site: { key: storeKey(thread) }, thread };
  const read = (skip: number) => readEntries(broker, source, { skip });

  const newest = await board.call("list_entries", { session: session.id, after: Math.max(0, session.entries - 1) });
  const lastKey = newest.entries.at(-1)?.key ?? "";
  let skip = 0;
  // The board's last entry says how far sync got, unless the thread no longer has it.
  for await (const entry of lastKey.startsWith("sync-") ? read(Number(lastKey.split("-")[1]) || 0) : []) {
    if (entry.kind !== "rewind" && keyOf(entry) === lastKey) skip = entry.index + 1;
    break;
  }

  const batch: NonNullable<Input<"add_entries">["entries"]> = [];
  const send = () =>
    board.call("add_entries", { session: session.id, entries: batch.splice(0), at: session.lastSeenAt });
  for await (const entry of read(skip)) {
    if (entry.kind === "rewind") continue;
    batch.push({
      kind: entry.kind,
      key: keyOf(entry),
      text: value.cut(entry.text, value.LIMITS.entryCharacters),
      name: value.key().safeParse(entry.tool).data,
      at: value.time.safeParse(entry.at).data,
    });
    if (batch.length === value.LIMITS.entriesPerCall) await send();
  }
  if (batch.length > 0) await send();
}
