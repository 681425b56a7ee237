import * as z from "zod";
import { exited, unreached } from "./keeper.js";
import type { Requests } from "./request.js";
import { client, hostWarning, text, word } from "./values.js";

const variables = z.record(word, text);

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

export const requests = {
  directory: { params: z.object({ sandbox: word.nullable(), path: text }), reply: z.object({ path: text }) },
  start: { params: launch, reply: z.discriminatedUnion("kind", [started, exited]) },
  /** `request` is passed to the keeper unread. */
  connect: {
    params: z.object({ sandbox: word.nullable(), run: word, request: z.record(word, z.unknown()) }),
    reply: z.discriminatedUnion("kind", [connected, exited, unreached]),
    stream: "bytes",
  },
  /** A run that has no thread yet is named by `run`. */
  stop: {
    params: z.object({ storeKey: word, id: word.nullable(), run: word.nullable(), client }),
    reply: z.object({ stopped: z.boolean() }),
  },
} satisfies Requests;
