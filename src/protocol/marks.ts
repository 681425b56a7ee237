import * as z from "zod";
import type { Requests } from "./request.js";
import { hostWarning, marks, nothing, threadAddress, word } from "./values.js";

export const markChanges = z.object({ name: word.nullable().optional(), pinned: z.boolean().optional() });
export type MarkChanges = z.infer<typeof markChanges>;

export const requests = {
  /** A run that has no thread yet is named by `run`. */
  change: {
    params: z.object({ storeKey: word, id: word.nullable(), run: word.nullable(), changes: markChanges }),
    reply: marks.omit({ unread: true }).extend({ warnings: z.array(hostWarning) }),
  },
  read: { params: threadAddress, reply: nothing },
} satisfies Requests;
