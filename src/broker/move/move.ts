import { hostname } from "node:os";
import { makeRef } from "../../catalog/to-thread.js";
import { hasCode, MooringError } from "../../core/errors.js";
import { nameThread, newKey, typeThread } from "../../core/names.js";
import { shellWord } from "../../core/text.js";
import type { Thread } from "../../core/thread.js";
import * as replies from "../../hosts/move-replies.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { stopThread } from "../runs/stop.js";
import { type Located, Missing, resolveThread, resolveWithTraces } from "../threads/resolve.js";
import { forgetThread, heldBy } from "../trash/remove.js";
import { carryThread, type MoveProgress } from "./carry.js";
import { findLanding } from "./landing.js";
import { type Settled, settleMove, settlePending } from "./settle.js";

export interface MoveOptions {
  host: string;
  sandbox?: string;
  directory?: string;
  /** Clone the thread's checkout, with its uncommitted changes, into a new folder. */
  withWork?: boolean;
  /** End the thread's writer first. */
  stop?: boolean;
  assumeStopped?: boolean;
  onProgress?(progress: MoveProgress): void;
}

export interface Moved {
  /** "finished" completes an earlier command's move; "already_moved" found nothing left to do. */
  status: "moved" | "finished" | "already_moved";
  /** The ref that the thread had. */
  from: string;
  thread: Thread;
}

/** Moves a thread to another store. It first brings to an end any earlier move of it, so it is safe to repeat. */
export async function moveThread(broker: Broker, text: string, options: MoveOptions): Promise<Moved> {
  const found = await resolveWithTraces(broker, text, { destructive: true }).catch((error: unknown) => {
    if (error instanceof Missing && error.code === "moved") return error;
    throw error;
  });
  if (found instanceof Missing) return alreadyMoved(broker, found, options);

  let { located } = found;
  const hosts = [...new Set([options.host, located.host, ...found.traces])];
  const earlier = await settlePending(broker, located.thread.id ?? "", hosts).catch((error: unknown) => {
    throw explain(error, located.thread, "moved", {});
  });
  const finished = earlier.find(({ arrival }) => arrival && isWanted(arrival, options));
  if (finished) return report(broker, "finished", finished);
  const [last] = earlier;
  if (last) {
    const side = last.arrival ?? last.source;
    located = await resolveThread(broker, located.summary && !last.arrival ? located.thread.ref : refOf(side));
  }
  try {
    return await report(broker, "moved", await startMove(broker, located, options));
  } catch (error) {
    throw explainMove(error, located.thread, options);
  }
}

async function startMove(broker: Broker, located: Located, options: MoveOptions): Promise<Settled> {
  const { host, site, thread, summary, live } = located;
  const busy = live.state !== "saved" && live.state !== "unknown";
  if (!summary) throw new MooringError("held", live.reason ?? "it is open, and has no saved conversation yet");
  if (thread.parent)
    throw new MooringError("refused", "it is a subagent", `Move the thread that started it: ${thread.parent}`);
  if (busy && (!options.stop || live.state === "moving")) throw heldBy(live);
  const source = { store: site.key, id: thread.id };
  const origin = await broker.call(host, "move.origin", { ...source, directory: thread.directory }, replies.origin);
  const { sandbox = null } = options;
  if (sandbox !== null) {
    const { prepareSandbox } = await import("../sandboxes/launch.js");
    await prepareSandbox(broker, options.host, sandbox, { harness: site.harness, create: true });
  }
  const asked = { ...source, account: origin.account, harness: site.harness, sandbox };
  const destination = await broker.call(options.host, "move.destination", asked, replies.destination);
  const landing = await findLanding(broker, located, origin, destination, options);
  if (busy) await stopThread(broker, located);

  const id = newKey("t");
  const from = { host: lastingName(host), sandbox: site.sandbox, store: site.key };
  const to = { host: lastingName(options.host), sandbox, store: destination.site.key };
  let failure: unknown;
  await carryThread(broker, { id, located, from, to, landing }, options).catch((error: unknown) => {
    failure = error;
  });
  // Whatever became of the carrying, the source's record alone says whether the thread has left.
  options.onProgress?.({ step: "publishing" });
  const settled = await settleMove(broker, id, [host], [options.host]).catch((error: unknown) => {
    throw unfinished(hasCode(failure, "disk_full") ? failure : error, thread, options);
  });
  if (!settled?.arrival)
    throw failure ?? new MooringError("held", "another command has taken its move over", "See where it is: mooring ls");
  await forgetThread(broker, located);
  return settled;
}

async function alreadyMoved(broker: Broker, missing: Missing, options: MoveOptions): Promise<Moved> {
  const { former: source } = missing;
  if (source?.entry.move?.abandoned) throw missing;
  const request = { move: source?.entry.move?.id, committed: true };
  const entry = await broker.call(options.host, "move.conclude", request, replies.entry.nullable());
  const arrival = entry && { host: options.host, entry };
  if (!source || arrival?.entry.state !== "restored" || !isWanted(arrival, options)) throw missing;
  return report(broker, "already_moved", { source, arrival });
}

async function report(broker: Broker, status: Moved["status"], { source, arrival }: Settled): Promise<Moved> {
  const { thread } = await resolveThread(broker, refOf(arrival ?? source));
  return { status, from: refOf(source), thread };
}

function isWanted({ host, entry }: Settled["source"], options: MoveOptions): boolean {
  return host === options.host && entry.site.sandbox === (options.sandbox ?? null);
}

function refOf({ host, entry }: Settled["source"]): string {
  return makeRef(host, entry.summary.id, entry.site.key);
}

/** To any other client, `local` is another machine. */
function lastingName(host: string): string {
  return host === "local" ? hostname() : host;
}

class Unfinished extends MooringError {}

function unfinished(error: unknown, thread: Thread, options: MoveOptions): unknown {
  if (!(error instanceof MooringError)) return error;
  const message = `The move of ${nameThread(thread)} is not finished, and nothing is lost: ${error.message}`;
  const hint = `${error.hint ? `${error.hint}\n` : ""}To finish it, from any machine: ${typeMove(thread, options)}`;
  return new Unfinished(error.code, message, hint);
}

function typeMove(thread: Thread, { host, sandbox, directory, withWork }: MoveOptions): string {
  const flags = [...(sandbox ? ["--sandbox", sandbox] : []), ...(directory ? ["--dir", directory] : [])];
  const words = [host, ...flags, ...(withWork ? ["--with-work"] : [])];
  return `mooring move ${typeThread(thread)} ${words.map(shellWord).join(" ")}`;
}

function explainMove(error: unknown, thread: Thread, options: MoveOptions): unknown {
  if (error instanceof Unfinished) return error;
  const again = typeMove(thread, options);
  const hints = {
    held: options.stop || thread.state === "moving" ? `Try again: ${again}` : `End its writer first: ${again} --stop`,
    unknown_state: `If you know that nothing is writing it: ${again} --assume-stopped`,
    has_dependants: "Move or delete those first. A fork takes a copy of the history that it needs.",
    occupied: `Look at what is there: mooring ls --all ${shellWord(options.host)}`,
    would_lose_work: `Let them run (mooring resume ${typeThread(thread)}), or cancel them (mooring send --list ${typeThread(thread)}).`,
  };
  if (!hasCode(error, "refused", "would_lose_work")) return explain(error, thread, "moved", hints);
  const hint = error.hint ?? (error.code === "would_lose_work" ? hints.would_lose_work : null);
  return new MooringError(
    error.code,
    `${nameThread(thread)} cannot be moved: ${error.message.replace(/\.?$/, ".")}`,
    hint,
  );
}
