// Remedies for names, pins and read marks.
import { typeThread } from "../names.js";
import type { Thread } from "../thread.js";
import { says, type Wordings } from "./wording.js";

export const HOST = {
  unmark: says("Take some names or pins away, or purge the trash."),
};

export const CLIENT = {
  other_name: ({ thread }: { thread: Thread }) => `Give this one another: mooring rename ${typeThread(thread)} NAME`,
} satisfies Wordings;
