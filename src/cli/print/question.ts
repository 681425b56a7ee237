import { typeThread } from "../../core/names.js";
import type { Question } from "../../core/question.js";
import type { Thread } from "../../core/thread.js";

/** A bar sets the agent's words apart, so that none of them can pass for a choice. */
export function describeQuestion({ text, choices }: Question): string {
  const quoted = text.split("\n").map((line) => `│ ${line}`.trimEnd());
  return [...quoted, ...choices.map(({ key, label }) => `${key}  ${label}`)].join("\n");
}

export function howToAnswer(thread: Thread, { id }: Question): string {
  return `Answer it: mooring answer ${typeThread(thread)} CHOICE --question ${id}`;
}
