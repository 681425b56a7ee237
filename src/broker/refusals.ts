import { describeDuration } from "../core/duration.js";
import { hasCode, MooringError } from "../core/errors.js";
import { nameThread, typeThread } from "../core/names.js";
import { plainText } from "../core/text.js";
import type { Thread } from "../core/thread.js";
import type { Exit, Grant, Holder } from "../hosts/replies.js";

/** Puts the thread, what was tried and the way forward around a host's refusal. */
export function explain(
  error: unknown,
  thread: Thread,
  verb: string,
  hints: Partial<Record<MooringError["code"], string>>,
): unknown {
  if (
    !hasCode(
      error,
      "held",
      "unknown_state",
      "missing_directory",
      "has_dependants",
      "occupied",
      "disk_full",
      "store_busy",
    )
  )
    return error;
  const reason = error.message.replace(/\.$/, "");
  const lead = error.code === "unknown_state" ? "Mooring cannot tell whether it has a writer: " : "";
  return new MooringError(
    error.code,
    `${nameThread(thread)} cannot be ${verb}: ${lead}${reason}.`,
    error.hint ?? hints[error.code],
  );
}

function controlledBy(thread: Thread, holder: Holder): MooringError {
  const since = new Date(holder.sinceMs).toTimeString().slice(0, 5);
  const lastKey = holder.lastKeyAgoMs === null ? "no key yet" : `last key ${describeDuration(holder.lastKeyAgoMs)} ago`;
  return new MooringError(
    "held",
    `${nameThread(thread)} is controlled by ${holder.client} (since ${since}, ${lastKey}).`,
    `look on:    mooring watch ${typeThread(thread)}\ntake over:  mooring takeover ${typeThread(thread)}`,
  );
}

export function takenOver(thread: Thread, by: string | null): MooringError {
  return new MooringError(
    "taken_over",
    `${nameThread(thread)} was taken over by ${by ?? "another client"}.`,
    `look on:       mooring watch ${typeThread(thread)}\ntake it back:  mooring takeover ${typeThread(thread)}`,
  );
}

export function harnessFailed(who: { harness: string; host: string }, exit: Omit<Exit, "fault">): MooringError {
  const how = exit.reason ? `ended: ${exit.reason}` : `exited with status ${exit.status}`;
  const output = plainText(exit.lastOutput).trim();
  return new MooringError(
    "harness_failed",
    `${who.harness} on ${who.host} ${how}.${output && ` Its last output:\n${output}`}`,
  );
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
        : new MooringError("failed", `The run of ${nameThread(thread)} has just ended.`);
    case "no_keyboard":
      return new MooringError(
        "held",
        `${nameThread(thread)} is held by ${answer.mode === "gate" ? "a gated command" : "a headless turn"}.`,
        `wait for it:  mooring wait ${typeThread(thread)}\nend it:       mooring takeover --stop ${typeThread(thread)}`,
      );
    case "unknown":
      return new MooringError("unknown_state", `${nameThread(thread)} cannot be reached: ${answer.reason}.`);
  }
}
