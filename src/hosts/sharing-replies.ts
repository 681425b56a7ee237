// What the helper answers about handoffs and parked prompts.
import * as z from "zod";
import { maybeText, site, text, time, word } from "./replies.js";

const token = z.string().regex(/^[\w-]{1,80}$/);
const long = z.string().max(200_000);

const manifest = z.object({
  goal: long,
  notes: long.nullable(),
  directory: maybeText,
  branch: maybeText,
  files: z.array(text),
  messages: z.array(z.object({ kind: z.enum(["prompt", "message"]), text })),
  parkedPrompts: z.array(text),
});
export type Manifest = z.infer<typeof manifest>;

export const handoff = z.object({
  id: token,
  state: token,
  offered: z.boolean(),
  site,
  thread: word,
  from: word.nullable(),
  to: word.nullable(),
  taker: z.object({ name: word }).nullable(),
  manifest: manifest.nullable(),
  digest: word.nullable(),
  grant: z.object({ run: word.nullable(), epoch: z.int().nullable() }).nullable(),
  successor: z.object({ harness: word, run: word.nullable(), ref: maybeText }).nullable(),
  reason: maybeText,
  steps: z.array(z.object({ state: word, ms: time, client: word })),
});
export type HandoffRecord = z.infer<typeof handoff>;

export const recalled = z.object({ grant: z.object({ run: word, epoch: z.int(), from: word.nullable() }).nullable() });
export const foundHandoff = z.object({ handoff: handoff.nullable() });
export const handoffs = z.object({ handoffs: z.array(handoff) });

const prompt = z.object({
  id: token,
  state: z.enum(["parked", "sending", "sent", "done", "failed", "doubt", "cancelled"]).catch("doubt"),
  attended: z.boolean(),
  ms: time,
  client: word.catch(""),
  text: long.catch(""),
});
export type PromptRecord = z.infer<typeof prompt>;

export const sent = z.object({ started: z.boolean(), prompt });
export const prompts = z.object({ prompts: z.array(prompt) });
export const cancelled = z.object({ prompt });
export const outcome = z.object({ prompt, reply: z.string().nullable(), errors: text });
