import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing, word } from "./values.js";

export const requests = {
  /** For a run that was seen idle: whether a turn is about to begin, or it is idle no longer. */
  ahead: { params: z.object({ storeKey: word, run: word }), reply: z.object({ hasTurn: z.boolean() }) },
  follow: { params: nothing, reply: nothing, stream: "bytes" },
} satisfies Requests;
