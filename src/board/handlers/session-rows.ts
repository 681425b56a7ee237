import type { ExpressionBuilder } from "kysely";
import { MooringError } from "../../core/errors.js";
import { priceTokens } from "../../core/prices.js";
import type { Session, SessionBrief } from "../operations/records.js";
import type { Row, Tables } from "../storage/tables.js";
import { type Call, iso } from "./call.js";

const IDLE_AFTER_MS = 15 * 60_000;
const ENDED_AFTER_MS = 30 * 60_000;

export type SessionRow = Row<"sessions">;

export function stateOf(row: SessionRow, now: number): Session["state"] {
  if (row.ended_at !== null || row.last_seen_at <= now - ENDED_AFTER_MS) return "ended";
  return row.last_seen_at <= now - IDLE_AFTER_MS ? "idle" : "active";
}

/** `stateOf` as a condition on the `sessions` table. `live` is active or idle. */
export function isInState(state: Session["state"] | "live", now: number) {
  return (eb: ExpressionBuilder<Tables, "sessions">) => {
    const seenWithin = (ms: number) => eb.and([eb("ended_at", "is", null), eb("last_seen_at", ">", now - ms)]);
    const [active, live] = [seenWithin(IDLE_AFTER_MS), seenWithin(ENDED_AFTER_MS)];
    return { active, live, idle: eb.and([live, eb.not(active)]), ended: eb.not(live) }[state];
  };
}

export function ancestorsOf(row: Pick<SessionRow, "lineage">): number[] {
  return row.lineage.split("/").filter(Boolean).map(Number);
}

export function isBelow(row: SessionRow) {
  return (eb: ExpressionBuilder<Tables, "sessions">) =>
    eb.and([eb("repository", "=", row.repository), eb("lineage", "like", `${row.lineage}${row.id}/%`)]);
}

export async function findSession({ db }: Pick<Call, "db">, id: number): Promise<SessionRow> {
  const row = await db.selectFrom("sessions").selectAll().where("id", "=", id).executeTakeFirst();
  if (!row) throw new MooringError("not_found", `The board has no session ${id}.`, "mooring board sessions");
  return row;
}

export function owned(call: Call, row: SessionRow): SessionRow {
  if (row.person === call.caller.person) return row;
  throw new MooringError("forbidden", `Session ${row.id} belongs to ${row.person}, and only its owner changes it.`);
}

export function toBrief(row: SessionRow, now: number): SessionBrief {
  const { id, person, harness, host, title } = row;
  return { id, person, harness, host, title, state: stateOf(row, now) };
}

export function toSession({ now, prices }: Call, row: SessionRow): Session {
  const brief = toBrief(row, now);
  const usage = reportedUsage(row).map((one) => ({ ...one, costUsd: one.costUsd ?? estimate(one, prices) }));
  const costs = usage.flatMap(({ costUsd }) => costUsd ?? []);
  return {
    ...brief,
    repository: row.repository,
    harnessId: row.harness_id,
    parent: ancestorsOf(row).at(-1) ?? null,
    run: row.run,
    branch: row.branch,
    head: row.head,
    item: row.item,
    pullRequest: row.pull_request,
    result: row.result,
    usage,
    costUsd: costs.length ? costs.reduce((sum, cost) => sum + cost) : null,
    costPartial: costs.length < usage.length,
    entries: row.entries,
    startedAt: iso(row.started_at),
    lastSeenAt: iso(row.last_seen_at),
    endedAt: brief.state === "ended" ? iso(row.ended_at ?? row.last_seen_at + ENDED_AFTER_MS) : null,
    endedBy: row.ended_by,
  };
}

export function reportedUsage(row: SessionRow): Session["usage"] {
  return JSON.parse(row.usage);
}

function estimate(usage: Session["usage"][number], prices: Call["prices"]): number | null {
  const { inputTokens: input, outputTokens: output, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite } = usage;
  return priceTokens({ input, output, cacheRead, cacheWrite }, usage.model, prices);
}
