import { hostname } from "node:os";
import * as z from "zod";
import type { Requests } from "./request.js";
import { client, marks, site, summary, text, threadAddress, time, word } from "./values.js";

export const moveId = z.string().regex(/^t[0-9a-f]{16}$/);

/** The other end of a move. `host` is the name by which the moving client knew it, so it is shown and never dialled. */
export const peer = z.object({
  host: word.transform((name) => (name === hostname() ? "local" : name)),
  sandbox: word.nullable(),
  /** The store's key. */
  store: z.string().regex(/^[0-9a-f]{10}$/),
});
export type Peer = z.infer<typeof peer>;

/** An entry of a host's ledger, with the move that it is one side of, if any. */
export const trashEntry = z.object({
  id: word,
  state: word,
  ms: time,
  client: word,
  site,
  summary,
  remains: z.array(text),
  bytes: z.number(),
  marks: marks.optional(),
  move: z.object({ id: moveId, peer, committed: z.boolean(), abandoned: z.boolean().default(false) }).nullable(),
});
export type TrashEntry = z.infer<typeof trashEntry>;

export const previewFile = z.object({ path: text, bytes: z.number() });
export const previewRows = z.object({ database: text, table: text, count: z.int() });

export const preview = z.object({
  files: z.array(previewFile),
  moreFiles: z.int(),
  rows: z.array(previewRows),
  subagents: z.array(word),
  dependants: z.array(word),
  remains: z.array(text),
});
export type Preview = z.infer<typeof preview>;

/** For each item of a batch that failed, what a `failed` frame would hold. */
const failures = z.record(word, z.record(word, z.unknown()));

// A host takes as much of a batch as it can hold at once. What its reply does not name has to be asked for again.
export const requests = {
  preview: { params: threadAddress, reply: preview },
  preview_many: {
    params: z.object({ storeKey: word, ids: z.array(word) }),
    reply: z.object({ previews: z.record(word, preview), failures }),
  },
  delete: { params: threadAddress.extend({ key: word, client, assumeStopped: z.boolean() }), reply: trashEntry },
  delete_many: {
    /** `threads` has each id under the key that its entry gets, and by which the reply names it. */
    params: z.object({
      storeKey: word,
      threads: z.record(word, word),
      beforeMs: z.number(),
      client,
      assumeStopped: z.boolean(),
    }),
    reply: z.object({ entries: z.array(trashEntry), spared: z.record(word, z.enum(["pinned", "recent"])), failures }),
  },
  entries: {
    /** With `named`, only the entry with that id, and those of threads whose id starts or ends so. With `ids`, only those. */
    params: z.object({ named: text.optional(), ids: z.array(word).optional() }),
    reply: z.object({
      account: text,
      nowMs: time,
      entries: z.array(trashEntry),
      /** The current key of each store that has moved, by an earlier one. */
      aliases: z.record(word, word),
      /** How many folders of the trash the ledger has lost. */
      unlisted: z.int().min(0),
    }),
  },
  restore: { params: z.object({ entry: word, client, copy: z.boolean(), assumeLost: z.boolean() }), reply: trashEntry },
  restore_many: {
    params: z.object({ storeKey: word, entries: z.array(word), client }),
    reply: z.object({ entries: z.array(trashEntry), failures }),
  },
  purge: { params: z.object({ entry: word, client }), reply: trashEntry },
} satisfies Requests;
