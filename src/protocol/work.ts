import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing, text, word } from "./values.js";

export const terminalSize = z.object({ rows: z.int(), cols: z.int() });

export const requests = {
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
