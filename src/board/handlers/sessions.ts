import { randomUUID } from "node:crypto";
import { MooringError } from "../../core/errors.js";
import type { Checked } from "../operations/table.js";
import { LIMITS } from "../operations/values.js";
import { type Call, type Handlers, moment, repositoryOf } from "./call.js";
import { endClaims, isHeld } from "./claim-rows.js";
import { recordEvent } from "./events.js";
import { heartbeat } from "./heartbeat.js";
import { detectOverlaps } from "./overlaps.js";
import { ancestorsOf, findSession, isBelow, owned, reportedUsage, type SessionRow, toSession } from "./session-rows.js";

type Details = Omit<Checked<"update_session">, "session">;

/** What a subagent takes from its parent, and keeps following until it sets its own. */
const INHERITED = ["item", "pull_request", "branch"] as const;
const MAX_MODELS = 100;

export async function changeSession(call: Call, session: SessionRow, details: Details): Promise<SessionRow> {
  const { db } = call;
  const { title, branch, head, pullRequest, host, run, result } = details;
  const adopted = run ? await adoptClaims(call, session, run) : [];
  const item = details.item === undefined ? adopted.at(-1)?.item : details.item;
  const byModel = new Map([...reportedUsage(session), ...(details.usage ?? [])].map((one) => [one.model, one]));
  if (byModel.size > MAX_MODELS) throw new MooringError("too_large", `A session has at most ${MAX_MODELS} models.`);
  const usage = JSON.stringify([...byModel.values()]);
  const changes = { title, branch, head, item, pull_request: pullRequest, host, run, result, usage };
  for (const column of INHERITED) {
    const [from, to] = [session[column], changes[column]];
    if (to === undefined || to === from) continue;
    const heirs = db.updateTable("sessions").where(isBelow(session)).where("ended_at", "is", null);
    await heirs
      .where(column, from === null ? "is" : "=", from)
      .set(column, to)
      .execute();
  }
  const update = db.updateTable("sessions").set(changes).where("id", "=", session.id);
  const changed = await update.returningAll().executeTakeFirstOrThrow();
  await heartbeat(call, changed, moment(call, details.at));
  return changed;
}

/** A run can claim before anyone knows its thread, and can go on to another thread. */
function adoptClaims({ db, now }: Call, { id, repository, person }: SessionRow, run: string) {
  return db
    .updateTable("claims")
    .set({ session: id })
    .where((eb) => eb.and({ repository, person, agent: run }))
    .where((eb) => eb("session", "is", null).or("session", "<", id))
    .where(isHeld(now))
    .returning("item")
    .execute();
}

async function createSession(call: Call, input: Checked<"start_session">): Promise<SessionRow> {
  const parent = input.parent ? owned(call, await findSession(call, input.parent)) : undefined;
  if (parent && ancestorsOf(parent).length >= LIMITS.subagentDepth) {
    throw new MooringError("too_large", `Subagents nest at most ${LIMITS.subagentDepth} deep.`);
  }
  const at = moment(call, input.startedAt ?? input.at);
  const session = await call.db
    .insertInto("sessions")
    .values({
      repository: repositoryOf(call),
      harness: input.harness,
      harness_id: input.harnessId ?? randomUUID(),
      person: call.caller.person,
      lineage: parent ? `${parent.lineage}${parent.id}/` : "",
      usage: "[]",
      entries: 0,
      acknowledged: 0,
      started_at: at,
      // The heartbeat that follows sets it, and reaches the ancestors.
      last_seen_at: parent?.ended_at ? at : 0,
      ...(parent && { host: parent.host, ended_at: parent.ended_at, ended_by: parent.ended_by }),
      ...(parent && Object.fromEntries(INHERITED.map((column) => [column, parent[column]]))),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  if (parent) return session;
  const acknowledged = await recordEvent(call, "started", { session: session.id, item: input.item, at });
  await call.db.updateTable("sessions").set({ acknowledged }).where("id", "=", session.id).execute();
  return session;
}

/** Its ancestors are reopened with it, since no subagent outlives its parent. */
async function reopenSession(call: Call, session: SessionRow): Promise<void> {
  const line = [...ancestorsOf(session), session.id];
  await call.db.updateTable("sessions").set({ ended_at: null, ended_by: null }).where("id", "in", line).execute();
  for (const id of line) await detectOverlaps(call, await findSession(call, id));
}

export const sessionHandlers: Handlers<"start_session" | "update_session" | "end_session"> = {
  async start_session(call, input) {
    const identity = { repository: repositoryOf(call), harness: input.harness, harness_id: input.harnessId ?? "" };
    const known = await call.db
      .selectFrom("sessions")
      .selectAll()
      .where((eb) => eb.and(identity))
      .executeTakeFirst();
    const session = known ? owned(call, known) : await createSession(call, input);
    if (input.reopen && session.ended_at !== null) await reopenSession(call, session);
    return { session: toSession(call, await changeSession(call, session, input)), created: !known };
  },

  async update_session(call, input) {
    const session = owned(call, await findSession(call, input.session));
    return { session: toSession(call, await changeSession(call, session, input)) };
  },

  async end_session(call, { session: id, result }) {
    const { db, caller, now } = call;
    const session = await findSession(call, id);
    if (caller.scope !== "admin") owned(call, session);
    if (result !== undefined) await db.updateTable("sessions").set({ result }).where("id", "=", id).execute();
    const ended = await db
      .updateTable("sessions")
      .set({ ended_at: now, ended_by: caller.person })
      .where((eb) => eb.or([eb("id", "=", id), isBelow(session)(eb)]))
      .where("ended_at", "is", null)
      .returning("id")
      .execute();
    if (ended.length > 0) {
      const ids = ended.map((row) => row.id);
      for (const claim of await endClaims(call, (eb) => eb("session", "in", ids), "released")) {
        await recordEvent(call, "released", { item: claim.item, session: claim.session });
      }
      if (!session.lineage) await recordEvent(call, "ended", { session: id, item: session.item, note: result });
    }
    return { session: toSession(call, await findSession(call, id)) };
  },
};
