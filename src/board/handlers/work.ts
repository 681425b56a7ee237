import type { Handlers } from "./call.js";
import { claimsOn, toHandOff } from "./claim-rows.js";
import { claimHandlers } from "./claims.js";
import { eventHandlers } from "./events.js";
import { heartbeatIfOwn } from "./heartbeat.js";
import { readItem } from "./items.js";
import { findOverlaps } from "./overlaps.js";
import { sessionListHandlers } from "./session-lists.js";
import { findSession } from "./session-rows.js";

/** The answer is meant for a prompt, so each list holds only its newest few. */
const limit = 20;
const HAND_OFFS = 3;

export const workHandlers: Handlers<"get_work"> = {
  async get_work(call, { item: key, session }) {
    if (session) await heartbeatIfOwn(call, await findSession(call, session));
    const item = await readItem(call, key);
    const blockers = await Promise.all(item.blockedBy.map((blocker) => readItem(call, blocker)));
    const { claims } = await claimHandlers.list_claims(call, { item: key, limit });
    const handedOff = claimsOn(call, key).where("ending", "=", "handed_off");
    const handOffs = await handedOff.orderBy("ended_at", "desc").orderBy("id", "desc").limit(HAND_OFFS).execute();
    const { sessions } = await sessionListHandlers.list_sessions(call, { item: key, limit });
    const involved = [...sessions.map(({ id }) => id), ...claims.flatMap((claim) => claim.session ?? [])];
    const { overlaps } = await findOverlaps(call, { sessions: involved, limit });
    const { events } = await eventHandlers.list_events(call, { item: key, limit });
    return { item, claims, handOffs: handOffs.map(toHandOff), sessions, blockers, overlaps, events };
  },
};
