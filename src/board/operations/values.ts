import * as z from "zod";
import { normalisePath, normaliseRemote } from "../../core/repository.js";

export const LIMITS = {
  entriesPerCall: 200,
  entryCharacters: 64_000,
  touchesPerCall: 500,
  modelsPerCall: 50,
  titleCharacters: 300,
  page: 200,
  claimMinutes: 240,
  subagentDepth: 16,
} as const;

/** `entries` holds a full call of entries, whatever their script. */
export const BODY_BYTES = { entries: 80 << 20, other: 1 << 20 } as const;

export const SCOPES = ["read", "write", "admin"] as const;
export const SESSION_STATES = ["active", "idle", "ended"] as const;
export const ITEM_STATES = ["open", "closed"] as const;
export const ENTRY_KINDS = ["prompt", "message", "tool_call", "tool_result", "note", "skill"] as const;
export const TOUCH_KINDS = ["files", "commits", "branches", "pullRequests", "items"] as const;

/** Free text. PostgreSQL cannot store NUL, nor UTF-8 half a surrogate pair, so both become U+FFFD everywhere. */
export function text(max: number) {
  return z
    .string()
    .max(max)
    .overwrite((value) => value.replace(/[\0\p{Surrogate}]/gu, "\ufffd"));
}

/** The start of a text, short enough for `text(max)`. */
export function cut(whole: string, max: number): string {
  return whole.length <= max ? whole : `${whole.slice(0, max - 1)}…`;
}

/** Text that is compared and indexed. PostgreSQL bounds an index entry in bytes, so this does too. */
export function key(maxBytes = 255) {
  return z
    .string()
    .trim()
    .min(1, "must not be empty")
    .max(maxBytes, { abort: true })
    .refine((value) => Buffer.byteLength(value) <= maxBytes, `must be at most ${maxBytes} bytes`)
    .refine((value) => !/[\p{Cc}\p{Surrogate}]/u.test(value), "must hold no control character");
}

function normalised(maxBytes: number, normalise: (value: string) => string | null, rule: string) {
  return key(maxBytes)
    .refine((value) => normalise(value) !== null, rule)
    .overwrite((value) => normalise(value) ?? value);
}

export const id = z.int().positive();
export const count = z.int().nonnegative();
export const time = z.iso.datetime({ offset: true });
export const title = text(LIMITS.titleCharacters);
export const note = text(8000);
export const item = key().describe("a work item's key, such as acme/web#12");
export const path = normalised(1024, normalisePath, "must be a path from the repository's root");
export const repository = normalised(
  512,
  normaliseRemote,
  "must be a git remote, such as github.com/acme/web",
).describe("the repository's git remote, in any spelling");
export const limit = z.int().min(1).max(LIMITS.page).default(50).describe("the most to return");
export const page = { before: id.optional().describe("the `next` of the previous page"), limit };

export const usage = z.strictObject({
  model: key(),
  inputTokens: count.default(0),
  outputTokens: count.default(0),
  cacheReadTokens: count.default(0),
  cacheWriteTokens: count.default(0),
  costUsd: z.number().nonnegative().max(1e9).nullable().default(null),
});

export const entry = z.strictObject({
  kind: z.enum(ENTRY_KINDS),
  text: text(LIMITS.entryCharacters),
  key: key().optional().describe("an entry whose key the session already has is not recorded again"),
  name: key().optional().describe("the tool or skill"),
  at: time.optional(),
});

export function touched(value: z.ZodString) {
  return z.array(value).max(LIMITS.touchesPerCall).default([]);
}
