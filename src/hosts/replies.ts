// What the helper answers about threads, runs and the trash. A sandbox can forge parts of it, so a field that does
// not fit falls back to a harmless value instead of hiding the whole host.
import * as z from "zod";
import { ACTIVITIES, THREAD_STATES } from "../core/thread.js";

export const word = z.string().max(256);
export const text = z.string().max(16_384);
export const maybeText = text.nullable().catch(null);
export const time = z.number().min(0).max(253_402_300_799_000).catch(0);

export const site = z.object({ key: word, harness: word, sandbox: word.nullable(), path: text });
export type Site = z.infer<typeof site>;

const summary = z.object({
  store: word,
  id: word,
  stamp: z.string(),
  title: maybeText,
  directory: maybeText,
  branch: maybeText,
  createdMs: time,
  updatedMs: time,
  file: maybeText,
  kind: z.enum(["interactive", "headless", "subagent"]).catch("interactive"),
  archived: z.boolean().catch(false),
  empty: z.boolean().catch(false),
  parent: maybeText,
  sweptMs: time.nullable(),
  damage: maybeText,
});
export type Summary = z.infer<typeof summary>;

const holder = z.object({
  client: word,
  clientId: word,
  epoch: z.int(),
  sinceMs: time,
  lastKeyAgoMs: z.number().nullable(),
});
export type Holder = z.infer<typeof holder>;

const live = z.object({
  store: word,
  id: word.nullable(),
  state: z.enum(THREAD_STATES).catch("unknown"),
  reason: maybeText,
  /** Unless it is saved: why it would be refused. */
  obstacle: maybeText,
  activity: z.enum(ACTIVITIES).nullable().catch(null),
  job: word.nullable().catch(null),
  directory: maybeText,
  run: z
    .object({
      id: word,
      startedMs: time,
      mode: word.catch("interactive"),
      restricted: z.boolean(),
      thread: word.nullable().catch(null),
      controller: holder.nullable().catch(null),
    })
    .nullable(),
});
export type Live = z.infer<typeof live>;

export const inventory = z.object({
  nowMs: time,
  account: text,
  home: text,
  stores: z.array(site.extend({ blind: maybeText })),
  live: z.array(live),
  warnings: z.array(text.catch("A warning was too long to show.")),
});
export type Inventory = z.infer<typeof inventory>;

const listed = summary.omit({ file: true });
export type Listed = z.infer<typeof listed>;

const change = z.union([listed, z.object({ store: word, id: word, gone: z.literal(true) })]);
export type Change = z.infer<typeof change>;

/** With `complete`, the changes before it were all the host's threads. */
const progress = z.object({ cursor: word, complete: z.boolean() });
export type Progress = z.infer<typeof progress>;

/** A line of the stream that follows an inventory; the last is the progress. Compiled, rows take half the time. */
export const changes = z.union([progress, z.lazy(() => z.compile(z.array(change)))]);

export const trashEntry = z.object({
  id: word,
  state: word,
  ms: time,
  client: word,
  site,
  summary,
  remains: z.array(text),
  bytes: z.number(),
});
export type TrashEntry = z.infer<typeof trashEntry>;

export const trashEntries = z.object({ account: text, nowMs: time, entries: z.array(trashEntry) });

const match = z.object({ site, summary: summary.nullable(), live });
export type Match = z.infer<typeof match>;

export const found = z.object({ account: text, matches: z.array(match), former: z.array(trashEntry) });

export const events = z.object({
  events: z.array(z.object({ ms: time, action: text, client: maybeText, run: maybeText, detail: maybeText })),
});

export const preview = z.object({
  files: z.array(z.object({ path: text, bytes: z.number() })),
  moreFiles: z.int(),
  rows: z.array(z.object({ database: text, table: text, count: z.int() })),
  subagents: z.array(word),
  dependants: z.array(word),
  remains: z.array(text),
});
export type Preview = z.infer<typeof preview>;

export const directory = z.object({ path: text });
export const stopped = z.object({ stopped: z.boolean() });

/** How a run ended. `fault` is false for a clean exit and for a stop that somebody asked for. */
const exit = z.object({
  status: z.int().nullable().catch(null),
  reason: maybeText,
  lastOutput: text.catch(""),
  fault: z.boolean().catch(true),
});
export type Exit = z.infer<typeof exit>;

const exited = exit.extend({ kind: z.literal("exited") });
const unknown = z.object({ kind: z.literal("unknown"), reason: maybeText });

export const start = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["started", "running"]), run: word, store: word, warnings: z.array(text) }),
  exited,
]);

export const connection = z.discriminatedUnion("kind", [z.object({ kind: z.literal("connected") }), exited, unknown]);

/** What a keeper answers when asked for control, or for a view. */
export const grant = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("granted"), epoch: z.int(), from: word.nullish() }),
  z.object({ kind: z.literal("watching") }),
  z.object({ kind: z.literal("held"), by: holder }),
  z.object({ kind: z.literal("fenced"), by: word.nullable() }),
  z.object({ kind: z.literal("no_keyboard"), mode: word }),
  exited,
  unknown,
]);
export type Grant = z.infer<typeof grant>;

export const keeperEvent = z.discriminatedUnion("event", [
  z.object({ event: z.literal("taken_over"), by: word }),
  z.object({ event: z.literal("lapsed") }),
  z.object({ event: z.literal("resized"), rows: z.int().min(1).max(1000), cols: z.int().min(1).max(2000) }),
  exit.extend({ event: z.literal("exited") }),
]);
