import type { Checked } from "../operations/table.js";
import { LIMITS, TOUCH_KINDS } from "../operations/values.js";
import type { Row } from "../storage/tables.js";
import { type Call, type Handlers, iso, moment } from "./call.js";
import { heartbeat } from "./heartbeat.js";
import { describeOverlaps, detectOverlaps } from "./overlaps.js";
import { findSession, owned, type SessionRow } from "./session-rows.js";

async function recordEntries(call: Call, session: SessionRow, entries: Checked<"add_entries">["entries"]) {
  const { db } = call;
  const keys = entries.flatMap(({ key }) => key ?? []);
  const own = db.selectFrom("entries").select(["key", "sequence"]).where("session", "=", session.id);
  const earlier = keys.length ? await own.where("key", "in", keys).execute() : [];
  const known = new Map(earlier.map(({ key, sequence }) => [key, sequence]));
  const fresh: Row<"entries">[] = [];
  const sequences = entries.map(({ kind, text, key = null, name = null, at }) => {
    const repeated = key === null ? undefined : known.get(key);
    if (repeated) return repeated;
    const sequence = session.entries + fresh.length + 1;
    known.set(key, sequence);
    fresh.push({ session: session.id, sequence, kind, text, key, name, at: moment(call, at) });
    return sequence;
  });
  if (fresh.length > 0) {
    await db.insertInto("entries").values(fresh).execute();
    const total = session.entries + fresh.length;
    await db.updateTable("sessions").set({ entries: total }).where("id", "=", session.id).execute();
  }
  return { recorded: fresh.length, sequences };
}

/** Gives the files that the session had not touched before. */
async function recordTouches({ db }: Call, input: Checked<"add_entries">): Promise<string[]> {
  const rows = TOUCH_KINDS.flatMap((kind) => input[kind].map((value) => ({ session: input.session, kind, value })));
  if (rows.length === 0) return [];
  const insert = db.insertInto("touches").values(rows);
  const fresh = await insert
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .execute();
  return fresh.filter(({ kind }) => kind === "files").map(({ value }) => value);
}

export const entryHandlers: Handlers<"add_entries" | "list_entries"> = {
  async add_entries(call, input) {
    const session = owned(call, await findSession(call, input.session));
    const onRevival = await heartbeat(call, session, moment(call, input.at));
    const recorded = await recordEntries(call, session, input.entries);
    const found = [...onRevival, ...(await detectOverlaps(call, session, await recordTouches(call, input)))];
    return { ...recorded, overlaps: await describeOverlaps(call, found.slice(0, LIMITS.page)) };
  },

  async list_entries(call, { session: id, after, limit }) {
    const session = await findSession(call, id);
    const rows = await call.db
      .selectFrom("entries")
      .select(["sequence", "kind", "text", "key", "name", "at"])
      .where("session", "=", id)
      .where("sequence", ">", after)
      .orderBy("sequence")
      .limit(limit)
      .execute();
    const last = rows.at(-1)?.sequence ?? session.entries;
    return { entries: rows.map((row) => ({ ...row, at: iso(row.at) })), next: last < session.entries ? last : null };
  },
};
