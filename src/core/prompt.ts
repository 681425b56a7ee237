import { Refusal } from "./remedies.js";

export const PROMPT_STATES = ["parked", "sending", "sent", "done", "failed", "doubt", "cancelled"] as const;

/** It may travel as one argument of a command, which Linux limits to 128 KiB. */
export const MAX_PROMPT_BYTES = 120_000;

/** A prompt that was sent to a thread, as `send --json` prints it. */
export interface Prompt {
  id: string;
  /** `doubt`: its delivery was cut off, and it may or may not have arrived. It is never sent again. */
  state: (typeof PROMPT_STATES)[number];
  /** Why it is parked, or what is known of one in doubt. Null for one that is about to be delivered. */
  reason: string | null;
  text: string;
  client: string;
  createdAt: string;
}

export function checkPrompt(text: string): void {
  if (!text.trim() || text.includes("\0")) throw new Refusal("bad_usage", "A prompt must be text, and not empty.");
  if (Buffer.byteLength(text) > MAX_PROMPT_BYTES) {
    throw new Refusal("too_large", `A prompt may be ${MAX_PROMPT_BYTES} bytes long.`, { kind: "shorten_prompt" });
  }
}
