import * as z from "zod";
import type { Requests } from "./request.js";
import { trashEntry } from "./trash.js";
import {
  hostWarning,
  listed,
  live,
  marks,
  maybeText,
  site,
  summary,
  text,
  threadAddress,
  time,
  word,
  worktreeFolder,
} from "./values.js";

/** `blind` is why none of its threads can be known to be free. */
export const listedSite = site.extend({ blind: maybeText });

/** For a run that has no thread yet, `id` is the run's. */
export const markedThread = threadAddress.extend({ marks });

export const inventory = z.object({
  nowMs: time,
  account: text,
  home: text,
  stores: z.array(listedSite),
  live: z.array(live),
  /** Some of them may have a writer again. */
  interrupted: z.array(threadAddress).optional(),
  /** The catalog lacks these two if an earlier release was the last to ask. */
  marked: z.array(markedThread).optional(),
  worktrees: z.array(worktreeFolder).optional(),
  warnings: z.array(hostWarning),
});
export type Inventory = z.infer<typeof inventory>;

const change = z.union([listed, z.object({ store: word, id: word, gone: z.literal(true) })]);
export type Change = z.infer<typeof change>;

/** With `complete`, the changes before it were all the host's threads. */
const progress = z.object({ cursor: word, complete: z.boolean() });
export type Progress = z.infer<typeof progress>;

export const match = z.object({
  site,
  summary: summary.nullable(),
  live,
  interrupted: z.boolean().optional(),
  marks: marks.optional(),
});
export type Match = z.infer<typeof match>;

export const event = z.object({ ms: time, action: text, client: maybeText, run: maybeText, detail: maybeText });

export const requests = {
  changes: {
    params: z.object({ cursor: word.nullable() }),
    reply: inventory,
    // The last line is the progress. Compiled, the rows are checked in half the time.
    stream: z.union([progress, z.lazy(() => z.compile(z.array(change)))]),
  },
  find: {
    params: z.object({ id: word, storeKey: word.nullable() }),
    reply: z.object({
      account: text,
      matches: z.array(match),
      worktrees: z.array(worktreeFolder).optional(),
      former: z.array(trashEntry),
    }),
  },
  log: { params: threadAddress, reply: z.object({ events: z.array(event) }) },
} satisfies Requests;
