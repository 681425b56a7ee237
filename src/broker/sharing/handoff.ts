import { iso, makeRef } from "../../catalog/to-thread.js";
import type { Handoff, Offer } from "../../core/handoff.js";
import { newKey, parseThreadName } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { HandoffRecord } from "../../protocol/handoffs.js";
import type { Params } from "../../protocol/table.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { explain } from "../refusals.js";
import { addressOf, type Located, resolveEvenIfGone } from "../threads/resolve.js";

/** A handoff's record, and the host whose ledger has it. */
export interface FoundHandoff {
  host: string;
  record: HandoffRecord;
}

const MAX_OFFER_BYTES = 32_000;

export async function offerHandoff(broker: Broker, { host, site, thread }: Located, offer: Offer): Promise<Handoff> {
  const { goal, notes = null, to = null, key = newKey("k") } = offer;
  if (!goal.trim()) throw new Refusal("bad_usage", "The goal is empty.");
  if (Buffer.byteLength(goal + (notes ?? "")) > MAX_OFFER_BYTES || (to?.length ?? 0) > 100) {
    throw new Refusal(
      "too_large",
      `The goal and the notes may be ${MAX_OFFER_BYTES} bytes long, and a client's name 100.`,
    );
  }
  try {
    if (thread.id === null) throw new Refusal("held", "its run has not shown its thread yet.");
    const request = { storeKey: site.key, id: thread.id, client: broker.client, goal, notes, to, key };
    return toHandoff({ host, record: await broker.change(host, "handoffs.offer", request) });
  } catch (error) {
    throw explain(error, thread, "offered");
  }
}

/** `[HOST:]ID`. Ids are unique, so the first host that has it ends the search. */
export async function findHandoff(broker: Broker, text: string): Promise<FoundHandoff> {
  const { host, id } = parseThreadName(text);
  const hosts = host ? [host] : await broker.hosts();
  const enough = new AbortController();
  const searching = broker.with({ signal: enough.signal });
  const asked = askHosts(hosts, (one) => searching.ask(one, "handoffs.find", { id }));
  const hits = asked.map(async (pending): Promise<FoundHandoff> => {
    const answer = await pending;
    if (answer.error || !answer.value.handoff) throw answer.error;
    return { host: answer.host, record: answer.value.handoff };
  });
  try {
    return await Promise.any(hits);
  } catch (error) {
    const failure = (error as AggregateError).errors.find(Boolean);
    throw failure ?? new Refusal("not_found", `There is no handoff ${text}.`, { kind: "list_handoffs" });
  } finally {
    enough.abort();
  }
}

export async function showHandoff(broker: Broker, text: string): Promise<Handoff> {
  return toHandoff(await findHandoff(broker, text));
}

export async function abortHandoff(broker: Broker, text: string, reason?: string): Promise<Handoff> {
  const found = await findHandoff(broker, text);
  return toHandoff(await advanceHandoff(broker, found, "handoffs.abort", { reason: reason?.slice(0, 2000) ?? null }));
}

/** Ends the old run of a handoff to another harness. */
export async function retireHandoff(broker: Broker, text: string): Promise<Handoff> {
  const handoff = toHandoff(await advanceHandoff(broker, await findHandoff(broker, text), "handoffs.retire", {}));
  if (handoff.state === "retired") return handoff;
  throw new Refusal("failed", `The old run was not ended: ${handoff.reason}.`, { kind: "retry" });
}

/** A thread's handoffs and takeovers, newest first. */
export async function listHandoffs(broker: Broker, text: string): Promise<Handoff[]> {
  const thread = await resolveEvenIfGone(broker, text);
  const { host } = thread;
  const { handoffs } = await broker.ask(host, "handoffs.entries", addressOf(thread));
  return handoffs.map((record) => toHandoff({ host, record }));
}

type Step = `handoffs.${"check" | "take" | "resumed" | "retire" | "abort"}`;

/** One step on the host. Each is safe to repeat. */
export async function advanceHandoff<M extends Step>(
  broker: Broker,
  { host, record }: FoundHandoff,
  step: M,
  params: Omit<Params<M>, "id" | "client">,
): Promise<FoundHandoff> {
  const request = { id: record.id, client: broker.client, ...params } as Params<Step>;
  return { host, record: await broker.change<Step>(host, step, request) };
}

export function toHandoff({ host, record }: FoundHandoff): Handoff {
  const { id, state, offered, from, to, manifest, digest, reason } = record;
  return {
    id,
    state,
    host,
    thread: makeRef(host, record.thread, record.site.key),
    offered,
    from,
    to,
    takenBy: state === "prepared" ? null : (record.taker?.name ?? null),
    manifest,
    digest,
    successor: record.successor?.ref ? `${host}:${record.successor.ref}` : null,
    reason,
    steps: record.steps.map(({ ms, ...step }) => ({ ...step, at: iso(ms) })),
  };
}
