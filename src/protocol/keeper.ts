// What a run's keeper says. It may be of any release, and in a sandbox it may be forged.
import * as z from "zod";
import { holder, maybeText, text, word } from "./values.js";

/** How a run ended. `fault` is false for a clean exit and for a stop that somebody asked for. */
const exit = z.object({
  status: z.int().nullable().catch(null),
  reason: maybeText,
  lastOutput: text.catch(""),
  fault: z.boolean().catch(true),
});
export type Exit = z.infer<typeof exit>;

export const exited = exit.extend({ kind: z.literal("exited") });
export const unreached = z.object({ kind: z.literal("unknown"), reason: maybeText });

/** The answer to a request for control, or for a view. */
export const grant = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("granted"), epoch: z.int(), from: word.nullish() }),
  z.object({ kind: z.literal("watching") }),
  z.object({ kind: z.literal("held"), by: holder }),
  z.object({ kind: z.literal("fenced"), by: word.nullable() }),
  z.object({ kind: z.literal("no_keyboard"), mode: word }),
  exited,
  unreached,
]);
export type Grant = z.infer<typeof grant>;

export const keeperEvent = z.discriminatedUnion("event", [
  z.object({ event: z.literal("taken_over"), by: word }),
  z.object({ event: z.literal("lapsed") }),
  z.object({ event: z.literal("thread"), id: word.regex(/^\w[\w.+=-]*$/) }),
  z.object({ event: z.literal("resized"), rows: z.int().min(1).max(1000), cols: z.int().min(1).max(2000) }),
  exit.extend({ event: z.literal("exited") }),
]);
