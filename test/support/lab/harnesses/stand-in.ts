import type { Machine } from "../machine.js";
import { GUEST_CHECKOUT } from "../paths.js";
import { claude } from "./claude.js";
import type { LabHarness } from "./harness.js";

/** guest/stand_in.py, installed as `claude`. */
export const standIn: LabHarness = {
  name: "claude",
  path: async () => [`${GUEST_CHECKOUT}/test/support/lab/guest/stand-in`],
  env: {},
  seed: claude.seed,
};

export type JournalEntry = {
  /** Seconds on CLOCK_MONOTONIC, which all machines of a lab share. */
  time: number;
  /** Unique to one process, even across reboots. */
  run: string;
  pid: number;
  thread: string;
} & (
  | {
      event: "start";
      argv: string[];
      cwd: string;
      /** The id of Mooring's run; null if it was started by hand. */
      launch: string | null;
      /** Another stand-in that was started on the thread, in the same machine or container, was alive. */
      rival: boolean;
    }
  | {
      event: "input";
      /** One character a byte. */
      bytes: string;
      /** The bytes were read between this and `time`. */
      notBefore: number;
    }
  | { event: "turn"; text: string /** The uuid of its record in the transcript. */; record: string }
  | { event: "answer"; choice: string }
  | { event: "switch" }
  | { event: "resize"; size: [rows: number, cols: number] }
  | { event: "child"; child: number }
  | { event: "exit"; status: number }
);

/** What the stand-ins of a machine have done so far, or only the events of one kind. */
export async function journal<Kind extends JournalEntry["event"]>(
  machine: Machine,
  kind?: Kind,
  path = "stand-in.journal",
): Promise<Extract<JournalEntry, { event: Kind }>[]> {
  const { stdout } = await machine.run(["cat", machine.path(path)]);
  // What follows the last newline is still being written.
  const lines = stdout.split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line)).filter(({ event }) => !kind || event === kind);
}
