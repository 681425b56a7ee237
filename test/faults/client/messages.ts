// The JSON lines between the campaign and a client.
import type { HostName, Operation } from "../plan.js";

export interface Request {
  /**
   * "prompts" lists those that the store named in `ref` was sent, even if the thread has left it. "look" finds the
   * thread's state, and "ctrl-c" cancels each rm and move under way. The released client is asked for none of these.
   */
  operation: Operation | { kind: "prompts" | "look" | "ctrl-c" };
  thread: string;
  /** Where the thread was last seen. */
  ref: string;
  /** For "take": the offer. */
  handoff?: string;
}

export interface Seen {
  ref: string;
  host: HostName;
  sandbox: string | null;
  state: string;
}

/** What a client learns on the way, and tells at once, since it may be killed before the operation ends. */
export type News =
  | { news: "found"; ref: string }
  | ({ news: "seen" } & Seen)
  | { news: "granted"; run: string; epoch: number }
  | { news: "accepted"; ref: string }
  | { news: "offered"; handoff: string }
  | { news: "prompt"; text: string; state: string; errors: string };

export interface Outcome {
  /** "refused" is exit status 3 or 4; any other error is "failed". */
  outcome: "done" | "refused" | "failed";
  code?: string;
  message?: string;
}
