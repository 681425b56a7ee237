import { MooringError } from "./errors.js";
import { nameThread } from "./names.js";
import { Refusal } from "./remedies.js";
import { plainText } from "./text.js";
import type { Thread } from "./thread.js";

export function takenOver(thread: Thread, by: string | null): MooringError {
  const message = `${nameThread(thread)} was taken over by ${by ?? "another client"}.`;
  return new Refusal("taken_over", message, { kind: "watch", thread }, { kind: "take_back", thread });
}

export function harnessFailed(
  who: { harness: string; host: string },
  exit: { status: number | null; reason: string | null; lastOutput: string },
): MooringError {
  const how = exit.reason ? `ended: ${exit.reason}` : `exited with status ${exit.status}`;
  const output = plainText(exit.lastOutput).trim();
  return new MooringError(
    "harness_failed",
    `${who.harness} on ${who.host} ${how}.${output && ` Its last output:\n${output}`}`,
  );
}
