import type { Expression, ExpressionBuilder, SqlBool } from "kysely";
import type { Claim, HandOff } from "../operations/records.js";
import type { Row, Tables } from "../storage/tables.js";
import { type Call, iso, repositoryOf } from "./call.js";

export type ClaimRow = Row<"claims">;
type Condition = (eb: ExpressionBuilder<Tables, "claims">) => Expression<SqlBool>;

export function isHeld(now: number): Condition {
  return (eb) => eb("ended_at", "is", null).and("expires_at", ">", now);
}

export function isOn(call: Call, item: string): Condition {
  return (eb) => eb.and({ repository: repositoryOf(call), item });
}

export function claimsOn(call: Call, item: string) {
  return call.db.selectFrom("claims").selectAll().where(isOn(call, item));
}

/** Ends those of some claims that are still held, and gives them. */
export function endClaims({ db, now }: Call, which: Condition, ending: ClaimRow["ending"]): Promise<ClaimRow[]> {
  return db
    .updateTable("claims")
    .set({ ended_at: now, ending })
    .where(which)
    .where(isHeld(now))
    .returningAll()
    .execute();
}

export function toClaim({ now }: Call, row: ClaimRow): Claim {
  const { id, repository, item, person, session, agent, note } = row;
  const state = row.ending ?? (row.expires_at > now ? "active" : "expired");
  const times = { claimedAt: iso(row.claimed_at), expiresAt: iso(row.expires_at), endedAt: iso(row.ended_at) };
  return { id, repository, item, person, session, agent, note, state, ...times };
}

export function toHandOff(row: ClaimRow): HandOff {
  return { claim: row.id, person: row.person, note: row.hand_off_note ?? "", at: iso(row.ended_at ?? row.expires_at) };
}
