import { randomBytes } from "node:crypto";
import type { Conversation, Reply, Tool } from "./script.js";

// biome-ignore lint/suspicious/noExplicitAny: the vendors' request bodies, read loosely on purpose
export type Wire = any;

/** One vendor's API. */
export interface Format {
  name: string;
  path: RegExp;
  read(body: Wire): Conversation;
  /** The reply as one document, and as the events of a stream. */
  write(reply: Reply, model: string, tokens: typeof TOKENS): { whole: object; events: (object | string)[] };
}

/** What a reply reports unless a test asks for more; the cached tokens are part of the input. */
export const TOKENS = { input: 120, cached: 20, output: 10 };

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString("hex")}`;
}

export function textsOf(content: Wire): string[] {
  if (typeof content === "string") return [content];
  return Array.isArray(content) ? content.flatMap((part) => part.text ?? []) : [];
}

export function toolFrom(name: string, schema: Wire, namespace?: string): Tool {
  return { name, namespace, parameters: Object.keys(schema?.properties ?? {}) };
}

/** Sorts the user's side of a conversation into prompts and the tool results that follow the last of them. */
export function split(entries: ({ text: string } | { result: unknown })[]): Pick<Conversation, "prompts" | "results"> {
  const prompts: string[] = [];
  let results: string[] = [];
  for (const entry of entries) {
    if ("result" in entry) {
      results.push(typeof entry.result === "string" ? entry.result : JSON.stringify(entry.result ?? ""));
    } else if (!isContext(entry.text)) {
      prompts.push(entry.text);
      results = [];
    }
  }
  return { prompts, results };
}

/** Harnesses add tagged notes of their own in the user's name; some also wrap the real prompt in tags. */
function isContext(text: string): boolean {
  return /^\s*(<|# AGENTS|$)/.test(text) && !/(MARK|HOLD|RUN|WRITE|SPAWN|CALL)_/.test(text);
}
