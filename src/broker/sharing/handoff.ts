import { iso, makeRef } from "../../catalog/to-thread.js";
import { MooringError } from "../../core/errors.js";
import { newKey, parseThreadName } from "../../core/names.js";
import * as replies from "../../hosts/sharing-replies.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { explain } from "../refusals.js";
import { type Located, resolveEvenIfGone } from "../threads/resolve.js";

export interface Handoff {
  id: string;
  /** requested, prepared, committed, resumed, retired, aborted or retire_failed */
  state: string;
  host: string;
  /** The ref of the thread that is handed over. */
  thread: string;
  /** False for a plain takeover. */
  offered: boolean;
  from: string | null;
  /** The only client that may take it. */
  to: string | null;
  takenBy: string | null;
  manifest: replies.Manifest | null;
  digest: string | null;
  /** The ref of the new thread, where the work went on in another harness. */
  successor: string | null;
  /** Why it was aborted, or could not be retired. */
  reason: string | null;
  steps: { state: string; at: string; client: string }[];
}

export interface Offer {
  goal: string;
  notes?: string;
  to?: string;
  key?: string;
}

/** A handoff's record, and the host whose ledger has it. */
export interface FoundHandoff {
  host: string;
  record: replies.HandoffRecord;
}

const MAX_OFFER_BYTES = 32_000;

export async function offerHandoff(broker: Broker, { host, site, thread }: Located, offer: Offer): Promise<Handoff> {
  const { goal, notes = null, to = null, key = newKey("k") } = offer;
  if (!goal.trim()) throw new MooringError("bad_usage", "The goal is empty.");
  if (Buffer.byteLength(goal + (notes ?? "")) > MAX_OFFER_BYTES || (to?.length ?? 0) > 100) {
    throw new MooringError(
      "too_large",
      `The goal and the notes may be ${MAX_OFFER_BYTES} bytes long, and a client's name 100.`,
    );
  }
  try {
    if (thread.id === null) throw new MooringError("held", "its run has not shown its thread yet");
    const request = { store: site.key, id: thread.id, client: broker.client, goal, notes, to, key };
    return toHandoff({ host, record: await broker.change(host, "handoffs.offer", request, replies.handoff) });
  } catch (error) {
    throw explain(error, thread, "offered", {});
  }
}

/** `[HOST:]ID`. Ids are unique, so the first host that has it ends the search. */
export async function findHandoff(broker: Broker, text: string): Promise<FoundHandoff> {
  const { host, id } = parseThreadName(text);
  const hosts = host ? [host] : await broker.hosts();
  const asked = askHosts(broker, hosts, (one) => broker.call(one, "handoffs.find", { id }, replies.foundHandoff));
  const hits = asked.map(async (pending): Promise<FoundHandoff> => {
    const answer = await pending;
    if (answer.error || !answer.value.handoff) throw answer.error;
    return { host: answer.host, record: answer.value.handoff };
  });
  const found = await Promise.any(hits).catch(({ errors }: AggregateError) => {
    throw (
      errors.find(Boolean) ??
      new MooringError("not_found", `There is no handoff ${text}.`, "See a thread's: mooring handoff ls THREAD")
    );
  });
  for (const other of hosts) if (other !== found.host) broker.disconnect(other);
  return found;
}

/** A thread's handoffs and takeovers, newest first. */
export async function listHandoffs(broker: Broker, thread: string): Promise<Handoff[]> {
  const { host, id, storeKey } = await resolveEvenIfGone(broker, thread);
  const { handoffs } = await broker.call(host, "handoffs.entries", { store: storeKey, id }, replies.handoffs);
  return handoffs.map((record) => toHandoff({ host, record }));
}

/** One step on the host. Each is safe to repeat. */
export async function advanceHandoff(
  broker: Broker,
  { host, record }: FoundHandoff,
  step: "check" | "take" | "resumed" | "retire" | "abort",
  params: object = {},
): Promise<FoundHandoff> {
  const request = { id: record.id, client: broker.client, ...params };
  return { host, record: await broker.change(host, `handoffs.${step}`, request, replies.handoff) };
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

/** The manifest for a person to read, and as the first prompt of another harness. */
export function renderManifest({
  goal,
  notes,
  directory,
  branch,
  files,
  messages,
  parkedPrompts,
}: replies.Manifest): string {
  const list = (heading: string, items: string[]): string[] =>
    items.length ? [`${heading}:`, ...items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`)] : [];
  const said = messages.map(({ kind, text }) => `${kind === "prompt" ? "User" : "Agent"}: ${text}`);
  return [
    `Goal: ${goal}`,
    ...(notes ? [`Notes: ${notes}`] : []),
    ...(directory ? [`Directory: ${directory}`] : []),
    ...(branch ? [`Branch: ${branch}`] : []),
    ...list("Files touched", files),
    ...list("Last messages", said),
    ...list("Parked prompts", parkedPrompts),
  ].join("\n");
}
