import * as z from "zod";
import { grant } from "./keeper.js";
import type { Requests } from "./request.js";
import { client, maybeText, site, text, threadAddress, time, word } from "./values.js";

const token = z.string().regex(/^[\w-]{1,80}$/);
const long = z.string().max(200_000);

export const manifestMessage = z.object({ kind: z.enum(["prompt", "message"]), text });

export const manifest = z.object({
  goal: long,
  notes: long.nullable(),
  directory: maybeText,
  branch: maybeText,
  files: z.array(text),
  messages: z.array(manifestMessage),
  parkedPrompts: z.array(text),
});

export const handoffStep = z.object({ state: word, ms: time, client: word });

export const handoffRecord = z.object({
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
  steps: z.array(handoffStep),
});
export type HandoffRecord = z.infer<typeof handoffRecord>;

/** A run that has no thread yet is named by `run`. */
export const takeoverKey = z.object({ storeKey: word, id: word.nullable(), run: word.nullable(), client, key: word });
export const stepRequest = z.object({ id: word, client });

export const requests = {
  takeover: { params: takeoverKey.extend({ run: word, hold: z.boolean() }), reply: grant },
  recall: {
    params: takeoverKey,
    reply: z.object({ grant: z.object({ run: word, epoch: z.int(), from: word.nullable() }).nullable() }),
  },
  offer: {
    params: threadAddress.extend({ client, goal: long, notes: long.nullable(), to: word.nullable(), key: word }),
    reply: handoffRecord,
  },
  find: { params: z.object({ id: word }), reply: z.object({ handoff: handoffRecord.nullable() }) },
  entries: { params: threadAddress, reply: z.object({ handoffs: z.array(handoffRecord) }) },
  check: { params: stepRequest, reply: handoffRecord },
  take: { params: stepRequest.extend({ hold: z.boolean(), harness: word.nullable() }), reply: handoffRecord },
  resumed: { params: stepRequest.extend({ ref: text }), reply: handoffRecord },
  retire: { params: stepRequest, reply: handoffRecord },
  abort: { params: stepRequest.extend({ reason: text.nullable() }), reply: handoffRecord },
} satisfies Requests;
