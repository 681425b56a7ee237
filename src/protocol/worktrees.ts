import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing, text, time, word } from "./values.js";

/** `checkout` is the one that it was made from, and `commit` is where its branch began. */
export const worktree = z.object({
  name: word,
  path: text,
  checkout: text,
  branch: word,
  commit: word,
  createdMs: time,
});

/** A worktree, and the key of the request that made it. */
export const worktreeClaim = z.object({ name: word, key: word });

export const requests = {
  /** Until a worktree is `ready`, a request with another key is given it too. */
  make: {
    params: worktreeClaim.extend({
      directory: text,
      commit: word.nullable(),
      tree: word.nullable(),
      ready: z.boolean(),
    }),
    reply: z.object({ worktree, directory: text, copied: z.int(), warnings: z.array(text) }),
  },
  /** The last line is the status. With 0, the worktree is ready. */
  set_up: {
    params: z.object({ directory: text, command: text, worktree: worktreeClaim.nullable() }),
    reply: nothing,
    stream: z.union([z.object({ output: z.string() }), z.object({ status: z.int() })]),
  },
  /** No agent could be started in it, so it is no longer ready. */
  release: { params: worktreeClaim, reply: z.null() },
} satisfies Requests;
