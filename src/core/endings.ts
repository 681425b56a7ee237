import { MooringError } from "./errors.js";
import { nameThread } from "./names.js";
import { Refusal } from "./remedies.js";
import { plainText } from "./text.js";
import type { Thread } from "./thread.js";

/** What is kept of a run that is over. */
export interface EndedRun {
  /** For a run that left no thread, one that is `empty` and in no listing. */
  thread: Thread;
  /** `status` is null if the run was cut off. `reason` is why Mooring ended it. */
  exit: { run: string; status: number | null; reason: string | null; at: string };
  /** Its last screen as plain text. */
  screen: string;
  rows: number | null;
  cols: number | null;
  partial: boolean;
}

/** How a run ended, as the rest of a sentence. */
export function describeExit({ status, reason }: { status: number | null; reason: string | null }): string {
  return reason ? `ended: ${reason}` : `exited with status ${status}`;
}

export function takenOver(thread: Thread, by: string | null): MooringError {
  const message = `${nameThread(thread)} was taken over by ${by ?? "another client"}.`;
  return new Refusal("taken_over", message, { kind: "watch", thread }, { kind: "take_back", thread });
}

export function harnessFailed(
  who: { harness: string; host: string },
  exit: { status: number | null; reason: string | null; lastOutput: string },
): MooringError {
  const output = plainText(exit.lastOutput).trim();
  return new MooringError(
    "harness_failed",
    `${who.harness} on ${who.host} ${describeExit(exit)}.${output && ` Its last output:\n${output}`}`,
  );
}
