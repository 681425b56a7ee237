import * as z from "zod";
import { exited, unreached } from "./keeper.js";
import type { Requests } from "./request.js";
import { client, holder, text, word } from "./values.js";

const runAddress = z.object({ sandbox: word.nullable(), run: word });

export const choice = z.object({ key: z.string().regex(/^\d{1,2}$/), label: z.string().max(1000) });

export const question = z.object({
  id: z.string().regex(/^\w{1,40}$/),
  text,
  choices: z.array(choice).min(1).max(20),
});

/** The run's keeper is of a release that reads no questions. */
export const tooOld = z.object({ kind: z.literal("too_old") });

export const questionReading = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("read"), question: question.nullable().catch(null) }),
  tooOld,
  exited,
  unreached,
]);

export const answerOutcome = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("answered"), question, choice }),
  /** It was entered, but the harness was not seen to take it. */
  z.object({ kind: z.literal("unconfirmed") }),
  /** The question has changed or gone, or another answer came first. */
  z.object({ kind: z.literal("closed") }),
  z.object({ kind: z.literal("no_such_choice"), question }),
  /** The harness did not show what had to be seen first, so the choice was not entered. */
  z.object({ kind: z.literal("unresponsive") }),
  z.object({ kind: z.literal("held"), by: holder }),
  tooOld,
  exited,
  unreached,
]);
export type AnswerOutcome = z.infer<typeof answerOutcome>;

export const requests = {
  read: { params: runAddress, reply: questionReading },
  answer: { params: runAddress.extend({ key: word, client, question: word, choice: word }), reply: answerOutcome },
} satisfies Requests;
