import { eventually } from "../support/lab/eventually.js";
import { AFTERWARDS } from "./checker.js";
import type { Operation } from "./plan.js";
import type { Session } from "./session.js";

/** For links that a fault has broken to be noticed, and for a long queue of prompts, on a loaded machine. */
const PATIENCE_MS = 120_000;

/** Uses a thread as its owner would after the faults: with ordinary commands, and never `--assume-stopped`. */
export async function useAgain(session: Session, thread: string): Promise<void> {
  let tries = 0;
  const attempt = (operation: Operation) => session.perform("laptop", thread, operation);
  const must = async (operation: Operation) => {
    const { outcome, code, message } = await attempt(operation);
    if (outcome !== "done") throw new Error(`${operation.kind} gives ${code}: ${message}`);
  };
  const use = async () => {
    const { code, message = "" } = await attempt({ kind: "stop" });
    // What Mooring's own message says to do, for a thread in the trash and for a move that was cut off.
    if (code === "not_found") await must({ kind: "restore" });
    else if (message.includes("moving")) await must({ kind: "move", to: { host: "vm1" } });
    await must({ kind: "send", text: `${AFTERWARDS} ${thread} ${++tries}]`, wait: true });
    await must({ kind: "resume" });
    await must({ kind: "takeover", keys: ["TAG"] });
    await must({ kind: "stop" });
  };
  await eventually(use, { timeoutMs: PATIENCE_MS }).catch((error: Error) => {
    session.unusable.push({ thread, detail: error.message });
  });
}
