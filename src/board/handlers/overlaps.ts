import type { Overlap } from "../operations/records.js";
import type { Row } from "../storage/tables.js";
import { type Call, given, type Handlers, iso, newestFirst } from "./call.js";
import { ancestorsOf, isInState, type SessionRow, stateOf, toBrief } from "./session-rows.js";

export type OverlapRow = Row<"events">;

/** Keeps a statement's parameters within what both engines take. */
const ROWS_PER_INSERT = 1000;

/** Records, and returns, the overlaps of a session that are not yet known: on `paths`, or on any of its files. */
export async function detectOverlaps(call: Call, session: SessionRow, paths?: string[]): Promise<OverlapRow[]> {
  const { db, now } = call;
  if (stateOf(session, now) !== "active" || paths?.length === 0) return [];
  const files = db.selectFrom("touches").where("kind", "=", "files");
  const active = db
    .selectFrom("sessions")
    .select(["id", "lineage"])
    .where("repository", "=", session.repository)
    .where(isInState("active", now));
  const shared = await files
    .innerJoin(active.as("other"), "other.id", "touches.session")
    .select(["other.id", "other.lineage", "value"])
    .where("value", "in", paths ?? files.select("value").where("session", "=", session.id))
    .where("other.id", "not in", [session.id, ...ancestorsOf(session)])
    .orderBy("other.id")
    .execute();
  const events = shared
    .filter((other) => !ancestorsOf(other).includes(session.id))
    .map(({ id, value }) => ({
      repository: session.repository,
      kind: "overlap" as const,
      at: now,
      session: Math.min(id, session.id),
      other_session: Math.max(id, session.id),
      path: value,
    }));
  const recorded: OverlapRow[] = [];
  for (let start = 0; start < events.length; start += ROWS_PER_INSERT) {
    const insert = db.insertInto("events").values(events.slice(start, start + ROWS_PER_INSERT));
    recorded.push(
      ...(await insert
        .onConflict((conflict) => conflict.doNothing())
        .returningAll()
        .execute()),
    );
  }
  return recorded;
}

export async function describeOverlaps({ db, now }: Call, rows: OverlapRow[]): Promise<Overlap[]> {
  if (rows.length === 0) return [];
  const ids = [...new Set(rows.flatMap((row) => [row.session, row.other_session]))];
  const sessions = await db.selectFrom("sessions").selectAll().where("id", "in", ids).orderBy("id").execute();
  return rows.map((row) => ({
    id: row.id,
    at: iso(row.at),
    repository: row.repository,
    path: row.path ?? "",
    sessions: sessions
      .filter(({ id }) => id === row.session || id === row.other_session)
      .map((one) => toBrief(one, now)),
  }));
}

export async function findOverlaps(
  call: Call,
  filter: { sessions?: number[]; all?: boolean; before?: number; limit: number },
): Promise<{ overlaps: Overlap[]; next: number | null }> {
  const { db, repository, now } = call;
  const { sessions, all } = filter;
  if (sessions?.length === 0) return { overlaps: [], next: null };
  let query = db
    .selectFrom("events")
    .selectAll()
    .where((eb) => eb.and(given({ repository, kind: "overlap" as const })));
  if (sessions) query = query.where((eb) => eb("session", "in", sessions).or("other_session", "in", sessions));
  if (!all) {
    const live = db.selectFrom("sessions").select("id").where(isInState("live", now));
    query = query.where("session", "in", live).where("other_session", "in", live);
  }
  const { rows, next } = await newestFirst(query, filter);
  return { overlaps: await describeOverlaps(call, rows), next };
}

export const overlapHandlers: Handlers<"list_overlaps"> = {
  list_overlaps: (call, { session, ...filter }) =>
    findOverlaps(call, { ...filter, sessions: session ? [session] : undefined }),
};
