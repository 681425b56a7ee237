import { setTimeout as delay } from "node:timers/promises";
import { makeRef, toThread } from "../../catalog/to-thread.js";
import { hasCode, MooringError } from "../../core/errors.js";
import { parseThreadName, type ThreadName } from "../../core/names.js";
import { shellWord } from "../../core/text.js";
import type { Thread } from "../../core/thread.js";
import type { MoveEntry } from "../../hosts/move-replies.js";
import type { Match } from "../../hosts/replies.js";
import type { Broker } from "../broker.js";
import { type Answer, askHosts, withoutAliases } from "../fleet.js";

/** A thread as its host has just described it. The helper knows it by `{ store: site.key, id: thread.id }`. */
export interface Located extends Match {
  host: string;
  thread: Thread;
}

interface Found {
  host: string;
  account: string;
  matches: Match[];
  former: MoveEntry[];
}

/** How long slow hosts may hold a command up once another has the thread. */
const STRAGGLER_WAIT_MS = 2000;

/** The one thread by that name. A command that destroys or moves it passes `destructive`, and then waits for every host. */
export async function resolveThread(
  broker: Broker,
  text: string,
  options?: { destructive?: boolean },
): Promise<Located> {
  return (await resolveWithTraces(broker, text, options)).located;
}

/** `traces` are the hosts that hold the thread's id for a move, and have no copy of it in a store. */
export async function resolveWithTraces(
  broker: Broker,
  text: string,
  { destructive = false } = {},
): Promise<{ located: Located; traces: string[] }> {
  const name = parseThreadName(text);
  const answers = await search(broker, name, destructive);
  const { located: all, former } = gather(answers);
  const traces = all.filter(isTrace);
  // A thread in the middle of a move is one thread, although both sides show it.
  const located = [...all.filter((one) => !isTrace(one)), ...traces].filter(
    (one, index, sorted) => !isTrace(one) || !sorted.slice(0, index).some(({ thread }) => thread.id === one.thread.id),
  );
  const failures = answers.flatMap(({ error }) => error ?? []);
  const [first, second] = located;
  if (second)
    throw ambiguity(
      text,
      located.map(({ thread }) => [thread.ref, `${thread.harness}  ${thread.title ?? ""}`]),
    );
  if (first && !(destructive && failures.length && first.thread.id !== name.id)) {
    return { located: first, traces: traces.map(({ host }) => host) };
  }
  if (failures[0]) throw name.host ? failures[0] : unanswered(text, answers, first?.host);
  throw missing(text, name, former[0]);
}

/** The same thread as it is now. */
export function relocate(broker: Broker, { thread }: Located): Promise<Located> {
  return resolveThread(broker, thread.ref);
}

/** A thread by that name, or else the last one by that name that was deleted or moved away. */
export async function resolveEvenIfGone(broker: Broker, text: string): Promise<Thread & { storeKey: string }> {
  try {
    const { thread, site } = await resolveThread(broker, text);
    return { ...thread, storeKey: site.key };
  } catch (error) {
    if (!(error instanceof Missing) || !error.former) throw error;
    const { host, entry } = error.former;
    return { ...toThread(host, entry.site, entry.summary, undefined), storeKey: entry.site.key };
  }
}

export function ambiguity(text: string, choices: [name: string, label: string][]): MooringError {
  const lines = choices.slice(0, 10).map(([name, label]) => `${shellWord(name)}  ${label.slice(0, 60)}`);
  return new MooringError("ambiguous", `${text} names more than one thread. Use one of these:`, lines.join("\n"));
}

export function unanswered(text: string, answers: Answer<unknown>[], foundOn?: string): MooringError {
  const silent = answers.flatMap(({ host, error }) => (error ? host : [])).join(", ");
  const message = foundOn
    ? `${text} is only part of an id, and ${silent} did not answer, so it may name another thread there.`
    : `No host that answered has a thread ${text}, but ${silent} did not answer.`;
  return new MooringError("unreachable", message, `Name the host: ${shellWord(`${foundOn ?? "HOST"}:${text}`)}`);
}

async function search(broker: Broker, name: ThreadName, waitForAll: boolean): Promise<Answer<Found>[]> {
  const hosts = name.host ? [name.host] : await broker.hosts();
  const asked = askHosts(broker, hosts, async (host) => {
    const link = await broker.link(host);
    // The schemas load while Python starts on the host.
    const replies = await import("../../hosts/move-replies.js");
    try {
      return { host, ...(await link.call("threads.find", { id: name.id, store: name.store }, replies.found)) };
    } catch (error) {
      if (hasCode(error, "not_found")) return { host, account: host, matches: [], former: [] };
      throw error;
    }
  });
  const everyone = Promise.all(asked);
  if (waitForAll || hosts.length === 1) return everyone;

  const answers = new Map<string, Answer<Found>>();
  const someoneHasIt = new Promise<void>((resolve) => {
    for (const pending of asked) {
      pending.then(
        (answer) => answers.set(answer.host, answer) && !answer.error && answer.value.matches.length && resolve(),
      );
    }
  });
  const patience = someoneHasIt.then(() => delay(STRAGGLER_WAIT_MS, undefined, { ref: false }));
  if (await Promise.race([everyone, patience])) return everyone;
  const catalog = await broker.catalog();
  await Promise.all(asked.filter((_, index) => catalog.knows(hosts[index] ?? "", name.id)));
  for (const host of hosts.filter((one) => !answers.has(one))) broker.disconnect(host);
  return hosts.flatMap((host) => answers.get(host) ?? []);
}

function gather(answers: Answer<Found>[]): { located: Located[]; former: Former[] } {
  const found = withoutAliases(
    answers.flatMap((answer) => (answer.error ? [] : answer.value)),
    ({ account }) => account,
  );
  return {
    located: found.flatMap(({ host, matches }) =>
      matches.map((match) => ({ ...match, host, thread: toThread(host, match.site, match.summary, match.live) })),
    ),
    former: found
      .flatMap(({ host, former }) => former.slice(0, 1).map((entry) => ({ host, entry })))
      // A host that the thread has moved on from knows less than the one where it ended.
      .sort(({ entry: a }, { entry: b }) => Number(hasMoved(a)) - Number(hasMoved(b)) || b.ms - a.ms),
  };
}

function isTrace({ summary, live }: Match): boolean {
  return live.state === "moving" && !summary;
}

function hasMoved({ move }: MoveEntry): boolean {
  return move?.committed ?? false;
}

interface Former {
  host: string;
  entry: MoveEntry;
}

/** No store has the thread. `former` is what its last host remembers of it. */
export class Missing extends MooringError {
  former?: Former;
}

function missing(text: string, name: ThreadName, former: Former | undefined): Missing {
  const move = former?.entry.move;
  let error: Missing;
  if (former && move?.committed) {
    const { host, sandbox, store } = move.peer;
    const where = sandbox ? `the sandbox ${host}:${sandbox}` : host;
    const ref = shellWord(makeRef(host, former.entry.summary.id, store));
    error = new Missing("moved", `${text} was moved from ${former.host} to ${where}.`, `Its ref there is ${ref}`);
  } else if (former?.entry.state === "trashed") {
    const hint = `Bring it back: mooring trash restore ${shellWord(text)}`;
    error = new Missing("not_found", `${text} is in the trash on ${former.host}.`, hint);
  } else {
    const message = `There is no thread ${name.id} on ${name.host ?? "any host"}.`;
    error = new Missing("not_found", message, "See them all: mooring ls --all");
  }
  return Object.assign(error, { former });
}
