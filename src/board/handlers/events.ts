import type { BoardEvent } from "../operations/records.js";
import type { Row } from "../storage/tables.js";
import { type Call, given, type Handlers, iso, newestFirst, repositoryOf } from "./call.js";
import { heartbeat, heartbeatIfOwn } from "./heartbeat.js";
import { findSession, owned, type SessionRow } from "./session-rows.js";

/** Records something that the caller did, and gives the event's id. */
export async function recordEvent(
  call: Call,
  kind: BoardEvent["kind"],
  details: Partial<Pick<Row<"events">, "item" | "session" | "note" | "at">>,
): Promise<number> {
  const event = { repository: repositoryOf(call), kind, at: call.now, person: call.caller.person, ...details };
  return (await call.db.insertInto("events").values(event).returning("id").executeTakeFirstOrThrow()).id;
}

function toEvent(row: Row<"events">): BoardEvent {
  const { id, repository, kind, person, item, path, note } = row;
  const sessions = [row.session, row.other_session].filter((session) => session !== null);
  return { id, at: iso(row.at), repository, kind, person, item, sessions, path, note };
}

/** A session's overlaps, and what others did to its item or to one that it has claimed. */
function unacknowledged({ db }: Call, session: SessionRow) {
  const claimed = db.selectFrom("claims").select("item").where("session", "=", session.id);
  return db
    .selectFrom("events")
    .where("repository", "=", session.repository)
    .where("id", ">", session.acknowledged)
    .where((eb) =>
      eb.or([
        eb("kind", "=", "overlap").and(eb("session", "=", session.id).or("other_session", "=", session.id)),
        eb.and([
          eb("item", "=", session.item).or("item", "in", claimed),
          eb("session", "is", null).or("session", "!=", session.id),
        ]),
      ]),
    );
}

export const eventHandlers: Handlers<"list_events" | "list_updates" | "acknowledge_updates"> = {
  async list_events({ db, repository }, { item, ...page }) {
    const query = db
      .selectFrom("events")
      .selectAll()
      .where((eb) => eb.and(given({ repository, item })));
    const { rows, next } = await newestFirst(query, page);
    return { events: rows.map(toEvent), next };
  },

  async list_updates(call, { session: id, limit }) {
    const session = await findSession(call, id);
    await heartbeatIfOwn(call, session);
    const rows = await unacknowledged(call, session)
      .selectAll()
      .orderBy("id")
      .limit(limit + 1)
      .execute();
    return { updates: rows.slice(0, limit).map(toEvent), more: rows.length > limit };
  },

  async acknowledge_updates(call, { session: id, through }) {
    const session = owned(call, await findSession(call, id));
    // Only what exists now is acknowledged, so a `through` that is too high hides no later update.
    const { last, total } = await unacknowledged(call, session)
      .where("id", "<=", through)
      .select(({ fn }) => [fn.max<number | null>("id").as("last"), fn.countAll<number>().as("total")])
      .executeTakeFirstOrThrow();
    if (last) await call.db.updateTable("sessions").set({ acknowledged: last }).where("id", "=", id).execute();
    await heartbeat(call, session);
    return { acknowledged: total };
  },
};
