import type { Call } from "./call.js";
import { isHeld } from "./claim-rows.js";
import { detectOverlaps, type OverlapRow } from "./overlaps.js";
import { ancestorsOf, findSession, type SessionRow, stateOf } from "./session-rows.js";

/**
 * Notes that a session, and so each of its ancestors, was alive at a moment, and renews their claims. One that becomes
 * active again overlaps with whoever touched its files meanwhile. Updates `session` in place.
 */
export async function heartbeat(call: Call, session: SessionRow, at = call.now): Promise<OverlapRow[]> {
  if (session.ended_at !== null || at <= session.last_seen_at) return [];
  const { db, now } = call;
  const line = [session];
  for (const id of ancestorsOf(session)) line.push(await findSession(call, id));
  const behind = line.filter((row) => row.last_seen_at < at);
  const revived = behind.filter((row) => stateOf(row, now) !== "active");
  const ids = behind.map(({ id }) => id);
  for (const row of behind) row.last_seen_at = at;
  await db.updateTable("sessions").set({ last_seen_at: at }).where("id", "in", ids).execute();
  await db
    .updateTable("claims")
    .set((eb) => ({ expires_at: eb("length_ms", "+", at) }))
    .where("session", "in", ids)
    .where(isHeld(now))
    .where((eb) => eb("expires_at", "<", eb("length_ms", "+", at)))
    .execute();
  const found: OverlapRow[][] = [];
  for (const row of revived) found.push(await detectOverlaps(call, row));
  return found.flat();
}

/** A read is a heartbeat only when the session itself could have made it: watching must not keep it alive. */
export async function heartbeatIfOwn(call: Call, session: SessionRow): Promise<void> {
  if (call.caller.scope !== "read" && call.caller.person === session.person) await heartbeat(call, session);
}
