import { MooringError } from "../../core/errors.js";
import { shellWord } from "../../core/text.js";
import type { Checked } from "../operations/table.js";
import { LIMITS } from "../operations/values.js";
import { type Call, given, type Handlers, newestFirst, repositoryOf } from "./call.js";
import { type ClaimRow, claimsOn, isHeld, isOn, toClaim, toHandOff } from "./claim-rows.js";
import { recordEvent } from "./events.js";
import { heartbeat } from "./heartbeat.js";
import { describeItem, toItem } from "./items.js";
import { findSession, owned } from "./session-rows.js";
import { changeSession } from "./sessions.js";

const DEFAULT_LENGTH_MS = 30 * 60_000;

/** Who a claim is for. One person often runs several agents, and they must see each other's claims. */
type Holder = Pick<ClaimRow, "person" | "session" | "agent">;

function holderOf({ caller }: Call, input: { session?: number; agent?: string }): Holder {
  return { person: caller.person, session: input.session ?? null, agent: caller.run ?? input.agent ?? null };
}

function holds(holder: Holder, claim: ClaimRow): boolean {
  if (claim.person !== holder.person) return false;
  if (claim.session !== null && holder.session !== null) return claim.session === holder.session;
  return claim.agent === holder.agent && (claim.agent !== null || claim.session === holder.session);
}

/** The claim that a release or a hand-off means; undefined if the item has none at all. */
async function findMeant(
  call: Call,
  input: Checked<"release_claim">,
  adminMay: boolean,
): Promise<ClaimRow | undefined> {
  const { caller, now } = call;
  const holder = holderOf(call, input);
  if (input.session) await heartbeat(call, owned(call, await findSession(call, input.session)));
  const held = await claimsOn(call, input.item).where(isHeld(now)).orderBy("id").execute();
  const meant = input.claim ? held.filter(({ id }) => id === input.claim) : held;
  if (meant.length === 0) return undefined;
  const own = meant.filter(({ person }) => person === caller.person);
  const exact = own.find((claim) => holds(holder, claim));
  if (exact) return exact;
  // A person may mean the one claim of any agent of theirs; an agent must say so.
  if (own.length === 1 && (input.claim || (holder.session === null && holder.agent === null))) return own[0];
  const isAdmin = adminMay && caller.scope === "admin";
  if (input.claim && isAdmin) return meant[0];
  const holders = meant.map(({ id, person }) => `${person} (claim ${id})`).join(", ");
  if (own.length > 0) {
    throw new MooringError("ambiguous", `${input.item} is claimed by ${holders}.`, "Say which one with --claim ID.");
  }
  throw new MooringError(
    "forbidden",
    `${input.item} is claimed by ${holders}, and only its owner changes a claim.`,
    isAdmin ? `If it was abandoned: mooring board release ${shellWord(input.item)} --claim ${meant[0]?.id}` : null,
  );
}

async function endClaim(call: Call, claim: ClaimRow, note?: string): Promise<ClaimRow> {
  const ending = note === undefined ? "released" : "handed_off";
  await recordEvent(call, ending, { item: claim.item, session: claim.session, note });
  const update = call.db.updateTable("claims").set({ ended_at: call.now, ending, hand_off_note: note });
  return update.where("id", "=", claim.id).returningAll().executeTakeFirstOrThrow();
}

async function takeClaim(
  call: Call,
  item: string,
  input: Checked<"claim_item">,
  earlier?: ClaimRow,
): Promise<ClaimRow> {
  const { db, now } = call;
  const holder = holderOf(call, input);
  const length_ms = input.minutes ? input.minutes * 60_000 : (earlier?.length_ms ?? DEFAULT_LENGTH_MS);
  const terms = { length_ms, expires_at: now + length_ms, note: input.note };
  if (earlier) {
    const update = db.updateTable("claims").set({ ...terms, ...given(holder) });
    return update.where("id", "=", earlier.id).returningAll().executeTakeFirstOrThrow();
  }
  const insert = db
    .insertInto("claims")
    .values({ repository: repositoryOf(call), item, claimed_at: now, ...holder, ...terms });
  const claim = await insert.returningAll().executeTakeFirstOrThrow();
  const waiting = db.updateTable("claims").where(isOn(call, item)).where("ending", "=", "handed_off");
  await waiting.where("taken_by", "is", null).set({ taken_by: claim.id }).execute();
  await recordEvent(call, "claimed", { item, session: holder.session, note: input.note });
  return claim;
}

export const claimHandlers: Handlers<"claim_item" | "list_claims" | "release_claim" | "hand_off_claim"> = {
  async claim_item(call, input) {
    const session = input.session ? owned(call, await findSession(call, input.session)) : undefined;
    if (session?.ended_at) {
      throw new MooringError("refused", `Session ${session.id} was ended.`, "Start it again with --reopen.");
    }
    const item = await describeItem(call, input);
    if (item.closed_at !== null) {
      throw new MooringError(
        "refused",
        `${item.key} is closed.`,
        `reopen it: mooring board open ${shellWord(item.key)}`,
      );
    }
    if (session) await changeSession(call, session, { item: item.key });
    const held = await claimsOn(call, item.key).where(isHeld(call.now)).orderBy("id").execute();
    const earlier = held.find((claim) => holds(holderOf(call, input), claim));
    const claim = await takeClaim(call, item.key, input, earlier);
    const handOffs = await claimsOn(call, item.key).where("taken_by", "=", claim.id).orderBy("id").execute();
    const others = held.filter((one) => one !== earlier).slice(0, LIMITS.page);
    return {
      claim: toClaim(call, claim),
      renewed: earlier !== undefined,
      item: toItem(item),
      others: others.map((one) => toClaim(call, one)),
      handOffs: handOffs.map(toHandOff),
    };
  },

  async list_claims(call, { item, person, all, ...page }) {
    const query = call.db
      .selectFrom("claims")
      .selectAll()
      .where((eb) => eb.and(given({ repository: call.repository, item, person })));
    const { rows, next } = await newestFirst(all ? query : query.where(isHeld(call.now)), page);
    return { claims: rows.map((row) => toClaim(call, row)), next };
  },

  async release_claim(call, input) {
    const claim = await findMeant(call, input, true);
    return { claim: claim ? toClaim(call, await endClaim(call, claim)) : null };
  },

  async hand_off_claim(call, input) {
    const claim = await findMeant(call, input, false);
    if (claim) return { claim: toClaim(call, await endClaim(call, claim, input.note)) };
    throw new MooringError(
      "not_found",
      `There is no claim on ${input.item} to hand off; it may have expired.`,
      `claim it first: mooring board claim ${shellWord(input.item)}`,
    );
  },
};
