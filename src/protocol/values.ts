// What several requests share. A sandbox can forge parts of a reply, so a field that does not fit falls back to a
// harmless value instead of hiding the whole host.
import * as z from "zod";
import { isName } from "../core/names.js";
import { ACTIVITIES, THREAD_STATES } from "../core/thread.js";

export const word = z.string().max(256);
export const text = z.string().max(16_384);
export const maybeText = text.nullable().catch(null);
export const time = z.number().min(0).max(253_402_300_799_000).catch(0);
export const nothing = z.object({});

/** Who asks. */
export const client = z.object({ id: word, name: word });

/** The parameters that name a thread. */
export const threadAddress = z.object({ storeKey: word, id: word });

/** What can be done about a failure. `core/remedies.ts` has the kinds and their facts. */
export const remedy = z.record(word, text);

export const advice = z.object({ message: text, remedy: remedy.nullable() });
export const hostWarning = z.union([text, advice]).catch("A warning was too long to show.");

/** A store, with where it is. */
export const site = z.object({ key: word, harness: word, sandbox: word.nullable(), path: text });
export type Site = z.infer<typeof site>;

/** A thread as a listing has it. Here and in `live`, `store` is the store's key, as in the formats that keep them. */
export const listed = z.object({
  store: word,
  id: word,
  stamp: z.string(),
  title: maybeText,
  directory: maybeText,
  branch: maybeText,
  createdMs: time,
  updatedMs: time,
  kind: z.enum(["interactive", "headless", "subagent"]).catch("interactive"),
  archived: z.boolean().catch(false),
  empty: z.boolean().catch(false),
  parent: maybeText,
  sweptMs: time.nullable(),
  damage: maybeText,
});
export type Listed = z.infer<typeof listed>;

export const summary = listed.extend({ file: maybeText });
export type Summary = z.infer<typeof summary>;

/** What people have marked on a thread. */
export const marks = z.object({
  name: word.refine(isName).nullable().catch(null),
  pinned: z.boolean(),
  unread: z.boolean(),
});
export type Marks = z.infer<typeof marks>;

/** A worktree that Mooring made, with the branch that it made for it. */
export const worktreeFolder = z.object({ name: word, path: text, branch: text });
export type WorktreeFolder = z.infer<typeof worktreeFolder>;

export const holder = z.object({
  client: word,
  clientId: word,
  epoch: z.int(),
  sinceMs: time,
  lastKeyAgoMs: z.number().nullable(),
});
export type Holder = z.infer<typeof holder>;

export const liveRun = z.object({
  id: word,
  startedMs: time,
  mode: word.catch("interactive"),
  restricted: z.boolean(),
  thread: word.nullable().catch(null),
  controller: holder.nullable().catch(null),
});

export const threadState = z.enum(THREAD_STATES);
export const activity = z.enum(ACTIVITIES);

export const live = z.object({
  store: word,
  id: word.nullable(),
  state: threadState.catch("unknown"),
  reason: maybeText,
  /** Unless it is saved: why it would be refused. */
  obstacle: maybeText,
  activity: activity.nullable().catch(null),
  /** When that last changed, if a keeper has noted it. */
  activityMs: time.nullable().optional(),
  job: word.nullable().catch(null),
  directory: maybeText,
  run: liveRun.nullable(),
});
export type Live = z.infer<typeof live>;
