import type { Catalog } from "../../catalog/catalog.js";
import { KIND_SPAN, PASSAGE_KINDS, THREAD_SPAN } from "../../catalog/reading/schema.js";
import type { Thread } from "../../core/thread.js";

/** Enough of a title's start to know it again in a prompt, however the harness cut it. */
const TELLING_LETTERS = 24;

const PROMPTS = `
  SELECT text FROM threads CROSS JOIN passages
  WHERE host = ? AND store = ? AND id = ? AND passages.rowid % ${KIND_SPAN} = ${PASSAGE_KINDS.indexOf("prompt")}
    AND passages.rowid >= threads.rowId * ${THREAD_SPAN} AND passages.rowid < (threads.rowId + 1) * ${THREAD_SPAN}`;

/**
 * Whether a thread's title is a name that it was given. One that has none is listed under a prompt, which is the
 * conversation's text. Where the index holds no prompts there is no telling, and the answer is no.
 */
export function isNamed({ db }: Catalog, thread: Thread): boolean {
  const start = letters(thread.title ?? "").slice(0, TELLING_LETTERS);
  const prompts = db.prepare<unknown[], string>(PROMPTS).pluck();
  let hasPrompts = false;
  for (const prompt of prompts.iterate(thread.host, storeKey(thread), thread.id)) {
    if (letters(prompt).includes(start)) return false;
    hasPrompts = true;
  }
  return hasPrompts;
}

/** How the catalog and the helper know a thread's store. */
export function storeKey({ ref }: Thread): string {
  return ref.slice(ref.lastIndexOf("@") + 1);
}

function letters(text: string): string {
  return text.replace(/[^\p{L}\p{N}]+/gu, "");
}
