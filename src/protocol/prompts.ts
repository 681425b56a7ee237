import * as z from "zod";
import { PROMPT_STATES } from "../core/prompt.js";
import type { Requests } from "./request.js";
import { launch } from "./runs.js";
import { client, text, threadAddress, time, word } from "./values.js";

export const promptState = z.enum(PROMPT_STATES);

export const promptReason = z.enum([
  "no_run",
  "behind",
  "no_keyboard",
  "restricted",
  "controlled",
  "working",
  "waiting",
  "unreadable",
  "draft",
  "no_box",
  "not_taken",
  "other_thread",
  "turn_cut_off",
]);
export type PromptReason = z.infer<typeof promptReason>;

export const promptRecord = z.object({
  id: z.string().regex(/^[\w-]{1,80}$/),
  state: promptState.catch("doubt"),
  /** False once no keeper is left to take it any further. */
  attended: z.boolean(),
  reason: promptReason.nullable().catch(null),
  /** The client that has the keyboard, if that is the reason. */
  controller: word.nullable().catch(null),
  ms: time,
  client: word.catch(""),
  text: z.string().max(200_000).catch(""),
});
export type PromptRecord = z.infer<typeof promptRecord>;

export const requests = {
  /** `argv` and `env` deliver it as a headless turn, and `launch` starts a run for that if the thread has none. */
  send: {
    params: threadAddress.extend({
      key: word,
      text,
      client,
      argv: z.array(text),
      env: z.record(word, text),
      launch,
      /** The run that the thread must have. */
      onlyRun: word.optional(),
    }),
    reply: z.object({ started: z.boolean(), typesBlind: z.boolean(), prompt: promptRecord }),
  },
  entries: { params: threadAddress, reply: z.object({ prompts: z.array(promptRecord) }) },
  cancel: { params: threadAddress.extend({ prompt: word, client }), reply: z.object({ prompt: promptRecord }) },
  wait: {
    params: threadAddress.extend({ prompt: word }),
    reply: z.object({ prompt: promptRecord, reply: z.string().nullable(), errors: text }),
  },
} satisfies Requests;
