// What the helper answers about a move.
import { hostname } from "node:os";
import * as z from "zod";
import * as replies from "./replies.js";

const word = z.string().max(256);
const path = z.string().max(4096).startsWith("/");

/** The other end of a move. `host` is the name by which the moving client knew it, so it is shown and never dialled. */
const peer = z.object({
  host: word.transform((name) => (name === hostname() ? "local" : name)),
  sandbox: word.nullable(),
  store: z.string().regex(/^[0-9a-f]{10}$/),
});
export type Peer = z.infer<typeof peer>;

const moveId = z.string().regex(/^t[0-9a-f]{16}$/);

/** An entry of a host's ledger, with the move that it is one side of, if any. */
export const entry = replies.trashEntry.extend({
  move: z.object({ id: moveId, peer, committed: z.boolean(), abandoned: z.boolean().default(false) }).nullable(),
});
export type MoveEntry = z.infer<typeof entry>;

export const entries = replies.trashEntries.extend({ entries: z.array(entry) });
export const found = replies.found.extend({ former: z.array(entry) });
export const pending = z.array(moveId).max(100);

export const origin = z.object({
  account: word,
  home: path,
  checkout: z.object({ root: path, remote: z.string().max(4096).nullable(), branch: word.nullable() }).nullable(),
});
export type Origin = z.infer<typeof origin>;

export const destination = z.object({ site: replies.trashEntry.shape.site, home: path });
export type Destination = z.infer<typeof destination>;

export const vacancy = z.object({ path: path.nullable() });

/** The manifest passes through unread: the destination checks it. */
export const departure = z.object({
  manifest: z.unknown(),
  bytes: z.int().min(0),
  leftOut: z.array(z.string()).max(20),
});
