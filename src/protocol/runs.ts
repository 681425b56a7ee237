import * as z from "zod";
import { exited, unreached } from "./keeper.js";
import type { Requests } from "./request.js";
import { client, hostWarning, maybeText, nothing, site, text, threadAddress, time, word } from "./values.js";

const variables = z.record(word, text);

/** The options to start a run with again, should it be interrupted. */
export const restart = z.object({
  /** Null if they were not kept, since one of them looked like a secret. */
  args: z.array(z.string()).nullable(),
  idleMs: z.number().nullable(),
  unattended: z.boolean(),
  restricted: z.boolean(),
});
export type Restart = z.infer<typeof restart>;

/** `url` is a secret. `host` is this host's name in a notice. */
export const noticeReceiver = z.object({ url: text, host: word });
export type NoticeReceiver = z.infer<typeof noticeReceiver>;

export const launch = z.object({
  /** The run's id, which is the request's key. */
  run: word,
  client,
  harness: word,
  sandbox: word.nullable(),
  directory: text,
  restricted: z.boolean(),
  /** Null for the store that the login shell names. */
  storeKey: word.nullable(),
  thread: word.nullable(),
  /** False for a thread that this launch makes. */
  mustExist: z.boolean(),
  mode: z.enum(["interactive", "headless", "gate", "join"]),
  job: word.optional(),
  argv: z.array(text),
  /** For everything that the run starts. */
  env: variables,
  /** For `argv` alone. */
  extraEnv: variables,
  persist: z.enum(["dtach", "none"]),
  idleMs: z.number().nullable(),
  assumeStopped: z.boolean(),
  /** Answer only once the harness has started. */
  wait: z.boolean(),
  /** What `argv` gives the harness to begin with. A command may start no turn. */
  firstPrompt: z.enum(["text", "command"]).optional(),
  restart: restart.optional(),
  /** For the thread that this launch makes. */
  name: word.optional(),
  notify: noticeReceiver.optional(),
  term: word.optional(),
  colorTerm: word.optional(),
  rows: z.int(),
  cols: z.int(),
});
export type LaunchRequest = z.infer<typeof launch>;

export const started = z.object({
  kind: z.enum(["started", "running"]),
  run: word,
  storeKey: word,
  warnings: z.array(hostWarning),
});

export const connected = z.object({ kind: z.literal("connected") });

const cells = z.int().min(1).max(2000).nullable().catch(null);

/** What is kept of a run that is over. */
export const runEnding = z.object({
  run: word,
  thread: word.nullable(),
  /** Whether the store held the thread then. */
  saved: z.boolean().catch(false),
  directory: maybeText,
  startedMs: time,
  endedMs: time,
  status: z.int().nullable().catch(null),
  reason: maybeText,
  screen: z.string().max(65_536).catch(""),
  rows: cells,
  cols: cells,
  partial: z.boolean().catch(true),
});

export const interruptedLaunch = threadAddress.extend({ directory: text, restart: restart.nullable().catch(null) });
export type InterruptedLaunch = z.infer<typeof interruptedLaunch>;

export const requests = {
  directory: { params: z.object({ sandbox: word.nullable(), path: text }), reply: z.object({ path: text }) },
  start: { params: launch, reply: z.discriminatedUnion("kind", [started, exited]) },
  /** `request` is passed to the keeper unread. */
  connect: {
    params: z.object({ sandbox: word.nullable(), run: word, request: z.record(word, z.unknown()) }),
    reply: z.discriminatedUnion("kind", [connected, exited, unreached]),
    stream: "bytes",
  },
  ending: {
    params: z.object({ id: word, storeKey: word.nullable() }),
    reply: z.object({ found: z.object({ site, ending: runEnding }).nullable() }),
  },
  interrupted: { params: nothing, reply: z.object({ account: text, launches: z.array(interruptedLaunch) }) },
  /** A run that has no thread yet is named by `run`. */
  stop: {
    params: z.object({ storeKey: word, id: word.nullable(), run: word.nullable(), client }),
    reply: z.object({ stopped: z.boolean() }),
  },
} satisfies Requests;
