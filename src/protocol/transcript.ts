import * as z from "zod";
import { ENTRY_KINDS } from "../core/conversation.js";
import type { Requests } from "./request.js";
import { nothing, threadAddress, word } from "./values.js";

const name = z.string().max(8192);
const maybeName = name.nullable().catch(null);
const time = z.number().min(0).max(253_402_300_799_000);
const maybeTime = time.nullable().catch(null);
const count = z.int().nonnegative().catch(0);
const dollars = z.number().min(0).max(1e9);
const paths = z.array(name.catch("")).transform((all) => all.filter(Boolean));
const cursor = z.record(z.string(), z.unknown());

export const sentEntry = z.object({
  kind: z.enum(ENTRY_KINDS),
  text: z.string(),
  at_ms: maybeTime,
  model: maybeName,
  tool: maybeName,
  call: maybeName,
  failed: z.boolean().catch(false),
  files: paths,
});
export type SentEntry = z.infer<typeof sentEntry>;

export const subagent = z.object({ id: name, parent: name, title: maybeName });

/** A part of what is new in the `n`th thread asked for. The tuples are those of the helper's `stores/transcript.py`. */
const batch = z.object({
  n: z.int(),
  restart: z.boolean().default(false),
  passages: z.array(z.tuple([z.enum(["prompt", "message"]), z.string(), maybeTime])).default([]),
  spends: z
    .array(z.tuple([z.string(), maybeTime, maybeName, count, count, count, count, dollars.nullable().catch(null)]))
    .default([]),
  bills: z.array(z.tuple([name, time, time, dollars])).default([]),
  files: paths.default([]),
  cursor: cursor.optional(),
  error: name.optional(),
});
export type Batch = z.infer<typeof batch>;

export const requests = {
  digest: {
    params: threadAddress.extend({ last: z.int(), subagents: z.boolean() }),
    reply: z.object({
      model: maybeName,
      files: paths,
      forkedFrom: maybeName,
      length: count,
      last: z.array(sentEntry),
      subagents: z.array(subagent).max(1000),
    }),
  },
  entries: {
    params: threadAddress.extend({ skip: z.int(), follow: z.boolean() }),
    reply: nothing,
    stream: z.union([sentEntry.extend({ index: count }), z.object({ kept: z.int().nonnegative() })]),
  },
  /** Each thread is its store's key, its id and where the last reading stopped. */
  changes: {
    params: z.object({ threads: z.array(z.tuple([word, word, cursor.nullable()])), text: z.boolean() }),
    reply: nothing,
    stream: batch,
  },
} satisfies Requests;
