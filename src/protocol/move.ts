import * as z from "zod";
import type { Requests } from "./request.js";
import { moveId, peer, trashEntry } from "./trash.js";
import { client, nothing, site, summary, text, threadAddress, word } from "./values.js";

const path = z.string().max(4096).startsWith("/");

/** `main` is the checkout that a linked worktree was added to, and else `root`. */
export const checkout = z.object({ root: path, main: path, branch: word.nullable() });
export type Checkout = z.infer<typeof checkout>;

export const moveSide = threadAddress.extend({ move: moveId, client, peer });
export const moveAddress = z.object({ move: moveId });

export const requests = {
  pending: { params: z.object({ id: word }), reply: z.array(moveId).max(100) },
  origin: {
    params: threadAddress.extend({ directory: text.nullable() }),
    reply: z.object({ account: word, home: path, checkout: checkout.nullable() }),
  },
  /** `account` and `storeKey` are the source's. */
  destination: {
    params: threadAddress.extend({ account: word, harness: word, sandbox: word.nullable() }),
    reply: z.object({ site, home: path, formerDirectories: z.array(z.string().max(4096)).max(10) }),
  },
  worktree_place: { params: z.object({ name: word }), reply: z.object({ path }) },
  /** The manifest passes through the client unread: the destination checks it. */
  leave: {
    params: moveSide.extend({ assumeStopped: z.boolean() }),
    reply: z.object({ manifest: z.unknown(), bytes: z.int().min(0), leftOut: z.array(z.string()).max(20) }),
    stream: "bytes",
  },
  arrive: {
    params: moveSide.extend({ summary, manifest: z.unknown(), bytes: z.int(), directory: path, work: path.nullable() }),
    reply: nothing,
    stream: "bytes",
  },
  /** `draft` is where the clone is until the thread is published. */
  unpack_work: { params: moveAddress.extend({ script: text }), reply: z.object({ draft: path }), stream: "bytes" },
  /** The clone must have the objects. The worktree is removed again if the move does not commit. */
  add_worktree: {
    params: moveAddress.extend({ clone: path, name: word, commit: word, tree: word }),
    reply: z.object({ warnings: z.array(text).max(20) }),
  },
  // These three give null on a host that had no such part in the move.
  decide: { params: moveAddress, reply: trashEntry.nullable() },
  conclude: { params: moveAddress.extend({ committed: z.boolean() }), reply: trashEntry.nullable() },
  confirm: { params: moveAddress, reply: trashEntry.nullable() },
} satisfies Requests;
