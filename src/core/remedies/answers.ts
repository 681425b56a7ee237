// Remedies for answering an agent's question.
import { typeThread } from "../names.js";
import type { Thread } from "../thread.js";
import type { Wordings } from "./wording.js";

export const CLIENT = {
  see_question: ({ thread }: { thread: Thread }) => `See what it shows now: mooring peek ${typeThread(thread)}`,
  answer_there: ({ thread }: { thread: Thread }) => `Answer it on its screen: mooring resume ${typeThread(thread)}`,
  renew_keeper: () => "Once you stop and resume it, it has a keeper that can.",
} satisfies Wordings;
