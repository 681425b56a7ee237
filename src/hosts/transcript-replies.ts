// What the helper answers about the contents of threads.
import * as z from "zod";
import { ENTRY_KINDS } from "../core/conversation.js";

const name = z.string().max(8192);
const maybeName = name.nullable().catch(null);
const time = z.number().min(0).max(253_402_300_799_000);
const maybeTime = time.nullable().catch(null);
const count = z.int().nonnegative().catch(0);
const dollars = z.number().min(0).max(1e9);
const paths = z.array(name.catch("")).transform((all) => all.filter(Boolean));

const entry = z.object({
  kind: z.enum(ENTRY_KINDS),
  text: z.string(),
  at_ms: maybeTime,
  model: maybeName,
  tool: maybeName,
  call: maybeName,
  failed: z.boolean().catch(false),
  files: paths,
});
export type SentEntry = z.infer<typeof entry>;

export const digest = z.object({
  model: maybeName,
  files: paths,
  forked_from: maybeName,
  entries: count,
  last: z.array(entry),
  subagents: z.array(z.object({ id: name, parent: name, title: maybeName })).max(1000),
});

export const entryLine = z.union([entry.extend({ index: count }), z.object({ kept: z.int().nonnegative() })]);

/** A part of what is new in the `n`th thread asked for. The tuples are those of the helper's `stores/transcript.py`. */
export const batch = z.object({
  n: z.int(),
  restart: z.boolean().default(false),
  passages: z.array(z.tuple([z.enum(["prompt", "message"]), z.string(), maybeTime])).default([]),
  spends: z
    .array(z.tuple([z.string(), maybeTime, maybeName, count, count, count, count, dollars.nullable().catch(null)]))
    .default([]),
  bills: z.array(z.tuple([name, time, time, dollars])).default([]),
  files: paths.default([]),
  cursor: z.record(z.string(), z.unknown()).optional(),
  error: name.optional(),
});
export type Batch = z.infer<typeof batch>;

export const nothing = z.object({});
