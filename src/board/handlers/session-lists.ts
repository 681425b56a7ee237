import { type ExpressionBuilder, sql } from "kysely";
import type { Result } from "../operations/table.js";
import { TOUCH_KINDS } from "../operations/values.js";
import type { Tables } from "../storage/tables.js";
import { given, type Handlers, newestFirst } from "./call.js";
import { findSession, isBelow, isInState, toSession } from "./session-rows.js";

/** The most subagents, and touches of each kind, that one answer holds. */
const MAX_SHOWN = 1000;

export const sessionListHandlers: Handlers<"get_session" | "list_sessions"> = {
  async get_session(call, { session: id }) {
    const { db } = call;
    const session = await findSession(call, id);
    const below = db.selectFrom("sessions").selectAll().where(isBelow(session));
    const subagents = await below.orderBy("id").limit(MAX_SHOWN).execute();
    const touched = {} as Result<"get_session">["touched"];
    for (const kind of TOUCH_KINDS) {
      const query = db.selectFrom("touches").select("value").where("session", "=", id).where("kind", "=", kind);
      touched[kind] = (await query.limit(MAX_SHOWN).execute()).map(({ value }) => value).sort();
    }
    return { session: toSession(call, session), subagents: subagents.map((row) => toSession(call, row)), touched };
  },

  async list_sessions(call, { state, harness, person, item, pullRequest, path, ...page }) {
    const { db, repository, now } = call;
    const touches = (kind: Tables["touches"]["kind"]) =>
      db.selectFrom("touches").select("session").where("kind", "=", kind);
    let query = db
      .selectFrom("sessions")
      .selectAll()
      .where((eb) => eb.and(given({ repository, harness, person })));
    if (state) query = query.where(isInState(state, now));
    if (item) {
      query = query.where((eb) => eb("item", "=", item).or("id", "in", touches("items").where("value", "=", item)));
    }
    if (pullRequest) {
      const touchers = touches("pullRequests").where("value", "=", pullRequest);
      query = query.where((eb) => eb("pull_request", "=", pullRequest).or("id", "in", touchers));
    }
    if (path) query = query.where("id", "in", touches("files").where(isAtOrUnder(path)));
    const { rows, next } = await newestFirst(query, page);
    return { sessions: rows.map((row) => toSession(call, row)), next };
  },
};

/** Not LIKE, which ignores case in SQLite and reads `_` as a wildcard. */
function isAtOrUnder(path: string) {
  const start = sql<string>`substr(value, 1, ${sql.lit([...path].length + 1)})`;
  return (eb: ExpressionBuilder<Tables, "touches">) => eb(start, "in", [path, `${path}/`]);
}
