import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing, text, time, word, worktreeFolder } from "./values.js";

/** `checkout` is the one that it was made from, and `commit` is where its branch began. */
export const worktree = worktreeFolder.extend({ checkout: text, commit: word, createdMs: time });

/** Here `branch` is the one that it is on now. */
export const listedWorktree = worktree.extend({ agents: z.int(), missing: z.boolean() });

/** `tip` is where its branch was. `kept` are the refs that hold what would have been lost. */
export const removedWorktree = z.object({ worktree, tip: word.nullable(), kept: z.array(text) });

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
      isCopy: z.boolean(),
      skipLfs: z.boolean(),
    }),
    reply: z.object({
      worktree,
      directory: text,
      copied: z.int(),
      hasSubmodules: z.boolean(),
      warnings: z.array(text),
    }),
  },
  /** The last line is the status. With 0, the worktree is ready. */
  set_up: {
    params: z.object({ directory: text, command: text, worktree: worktreeClaim.nullable() }),
    reply: nothing,
    stream: z.union([z.object({ output: z.string() }), z.object({ status: z.int() })]),
  },
  mark: { params: worktreeClaim.extend({ ready: z.boolean() }), reply: z.null() },
  /** The harness of each agent that is at work in a directory, or anywhere in its checkout. */
  company: {
    params: z.object({ directory: text }),
    reply: z.object({ harnesses: z.array(word), isCheckout: z.boolean() }),
  },
  inventory: {
    params: nothing,
    reply: z.object({ account: text, worktrees: z.array(listedWorktree), warnings: z.array(text) }),
  },
  remove: { params: z.object({ name: word, key: word, force: z.boolean() }), reply: removedWorktree },
} satisfies Requests;
