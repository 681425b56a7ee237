/** What the operations return. Fields may be added, never removed or retyped. */
import * as z from "zod";
import { count, ENTRY_KINDS, ITEM_STATES, id, SCOPES, SESSION_STATES, time } from "./values.js";

const optionalText = z.string().nullable();

export const next = id.nullable().describe("where the next page starts; null on the last");

const sessionBrief = z.object({
  id,
  person: z.string(),
  harness: z.string(),
  host: optionalText,
  title: optionalText,
  state: z.enum(SESSION_STATES),
});

export const session = sessionBrief.extend({
  repository: z.string(),
  harnessId: z.string(),
  parent: id.nullable(),
  run: optionalText,
  branch: optionalText,
  head: optionalText,
  item: optionalText,
  pullRequest: optionalText,
  result: optionalText,
  usage: z.array(
    z.object({
      model: z.string(),
      inputTokens: count,
      outputTokens: count,
      cacheReadTokens: count,
      cacheWriteTokens: count,
      costUsd: z.number().nullable(),
    }),
  ),
  costUsd: z.number().nullable(),
  costPartial: z.boolean().describe("some model has neither a reported cost nor a price"),
  entries: count,
  startedAt: time,
  lastSeenAt: time,
  endedAt: time.nullable(),
  endedBy: optionalText.describe("null unless it was ended on purpose"),
});

const values = z.array(z.string());
export const touched = z.object({
  files: values,
  commits: values,
  branches: values,
  pullRequests: values,
  items: values,
});

export const entry = z.object({
  sequence: id,
  kind: z.enum(ENTRY_KINDS),
  text: z.string(),
  key: optionalText,
  name: optionalText,
  at: time,
});

export const event = z.object({
  id,
  at: time,
  repository: z.string(),
  kind: z.enum(["overlap", "opened", "closed", "reopened", "claimed", "released", "handed_off", "started", "ended"]),
  person: optionalText,
  item: optionalText,
  sessions: z.array(id),
  path: optionalText,
  note: optionalText,
});

export const overlap = z.object({
  id,
  at: time,
  repository: z.string(),
  path: z.string(),
  sessions: z.array(sessionBrief),
});

export const item = z.object({
  repository: z.string(),
  key: z.string(),
  title: optionalText,
  definitionOfDone: optionalText,
  blockedBy: values,
  state: z.enum(ITEM_STATES),
  openedBy: optionalText,
  openedAt: time.nullable(),
  closedAt: time.nullable(),
});

export const claim = z.object({
  id,
  repository: z.string(),
  item: z.string(),
  person: z.string(),
  session: id.nullable(),
  agent: optionalText,
  note: optionalText,
  state: z.enum(["active", "expired", "released", "handed_off", "closed"]),
  claimedAt: time,
  expiresAt: time,
  endedAt: time.nullable(),
});

export const handOff = z.object({ claim: id, person: z.string(), note: z.string(), at: time });

export const token = z.object({
  id,
  person: z.string(),
  scope: z.enum(SCOPES),
  name: optionalText,
  repository: optionalText,
  run: z.object({ id: z.string(), host: z.string(), client: z.string() }).nullable(),
  createdAt: time,
  revokedAt: time.nullable(),
});

export const work = z.object({
  item,
  claims: z.array(claim),
  handOffs: z.array(handOff),
  sessions: z.array(session),
  blockers: z.array(item),
  overlaps: z.array(overlap),
  events: z.array(event),
});

export type SessionBrief = z.infer<typeof sessionBrief>;
export type Session = z.infer<typeof session>;
export type BoardEvent = z.infer<typeof event>;
export type Overlap = z.infer<typeof overlap>;
export type Item = z.infer<typeof item>;
export type Claim = z.infer<typeof claim>;
export type HandOff = z.infer<typeof handOff>;
export type Token = z.infer<typeof token>;
export type Work = z.infer<typeof work>;
