import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing, text, word } from "./values.js";

export const terminalSize = z.object({ rows: z.int(), cols: z.int() });

/** By SHA-1 or SHA-256. */
export const objectId = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);

/** `commit` and `tree` are where its work began. */
export const recordedWork = z.object({
  name: word,
  key: word,
  path: text,
  branch: word,
  commit: objectId,
  tree: objectId,
  delivered: z.array(objectId),
});

export const requests = {
  /** Gives the real path, and the worktree of Mooring's that is the checkout around it. Refuses a sandbox's folder. */
  locate: {
    params: z.object({ directory: text }),
    reply: z.object({ directory: text, exists: z.boolean(), worktree: recordedWork.nullable() }),
  },
  note_delivered: { params: z.object({ name: word, ids: z.array(word) }), reply: z.null() },
  /** The stream takes the command's input, and gives its output and status as `workspaces/frames.ts` reads them. */
  execute: {
    params: z.object({
      id: word,
      directory: text,
      /** Empty for the user's login shell. */
      argv: z.array(z.string()),
      env: z.record(word, text),
      /** Mooring's own use of git never prompts, and takes no lock that an agent's git would meet. */
      purpose: z.enum(["git", "shell"]),
      terminal: terminalSize.nullable(),
    }),
    reply: nothing,
    stream: "bytes",
  },
  resize: { params: z.object({ id: word, size: terminalSize }), reply: z.null() },
} satisfies Requests;
