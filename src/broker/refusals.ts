import { describeDuration } from "../core/duration.js";
import { harnessFailed, takenOver } from "../core/endings.js";
import { type ErrorCode, MooringError } from "../core/errors.js";
import { nameThread } from "../core/names.js";
import { Refusal, type Remedy } from "../core/remedies.js";
import type { Thread } from "../core/thread.js";
import type { Grant } from "../protocol/keeper.js";
import type { Holder, Live } from "../protocol/values.js";

export type RemediesByCode = Partial<Record<ErrorCode, Remedy[]>>;

/** The failures that are about the thread, whatever was tried on it. */
const OBSTACLES: ErrorCode[] = [
  "held",
  "unknown_state",
  "missing_directory",
  "has_dependants",
  "occupied",
  "disk_full",
  "store_busy",
];

/**
 * Says which thread a refusal is about and what was tried, and adds `remedies` if it has none of its own. Any other
 * failure passes as it is, unless `remedies` names its code.
 */
export function explain(error: unknown, thread: Thread, verb: string, remedies: RemediesByCode = {}): unknown {
  if (!(error instanceof MooringError && (OBSTACLES.includes(error.code) || remedies[error.code]))) return error;
  const doubt = error.code === "unknown_state" ? "Mooring cannot tell whether it has a writer: " : "";
  const message = `${nameThread(thread)} cannot be ${verb}: ${doubt}${error.message}`;
  const own = remediesOf(error);
  return new Refusal(error.code, message, ...(own.length ? own : (remedies[error.code] ?? [])));
}

/** What can be done about any failure. The layers below the broker give theirs in words. */
export function remediesOf(error: MooringError): Remedy[] {
  if (error instanceof Refusal) return error.remedies;
  return error.hint ? [{ kind: "worded", text: error.hint }] : [];
}

/** Why a thread that has a writer cannot be taken from it. */
export function heldBy({ obstacle }: Live): MooringError {
  return new Refusal("held", `${obstacle ?? "it is not free"}.`);
}

/** Why a keeper gave neither control nor a view. */
export function notGranted(thread: Thread, answer: Exclude<Grant, { kind: "granted" | "watching" }>): MooringError {
  switch (answer.kind) {
    case "held":
      return controlledBy(thread, answer.by);
    case "fenced":
      return takenOver(thread, answer.by);
    case "exited":
      return answer.fault
        ? harnessFailed(thread, answer)
        : new Refusal("failed", `The run of ${nameThread(thread)} has just ended.`);
    case "no_keyboard": {
      const holder = answer.mode === "gate" ? "a gated command" : "a headless turn";
      const message = `${nameThread(thread)} is held by ${holder}.`;
      return new Refusal("held", message, { kind: "wait", thread }, { kind: "stop_and_take", thread });
    }
    case "unknown":
      return new Refusal("unknown_state", `${nameThread(thread)} cannot be reached: ${answer.reason}.`);
  }
}

function controlledBy(thread: Thread, holder: Holder): MooringError {
  const since = new Date(holder.sinceMs).toTimeString().slice(0, 5);
  const lastKey = holder.lastKeyAgoMs === null ? "no key yet" : `last key ${describeDuration(holder.lastKeyAgoMs)} ago`;
  const message = `${nameThread(thread)} is controlled by ${holder.client} (since ${since}, ${lastKey}).`;
  return new Refusal("held", message, { kind: "watch", thread }, { kind: "take_over", thread });
}
