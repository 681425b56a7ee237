import { setTimeout as delay } from "node:timers/promises";
import { makeRef, toThread } from "../../catalog/to-thread.js";
import { hasCode, type MooringError } from "../../core/errors.js";
import { parseThreadName, shortId, type ThreadName } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Match } from "../../protocol/threads.js";
import type { TrashEntry } from "../../protocol/trash.js";
import type { WorktreeFolder } from "../../protocol/values.js";
import type { Broker } from "../broker.js";
import { type Answer, askHosts, withoutAliases } from "../fleet.js";

/** A thread as its host has just described it.  */
export interface Located extends Match {
  host: string;
  thread: Thread;
}

/** How the helper knows a thread. A run that has no thread yet gives an id that names none. */
export function addressOf({ ref, id }: Thread): { storeKey: string; id: string } {
  return { storeKey: parseThreadName(ref).storeKey ?? "", id: id ?? "" };
}

interface Found {
  host: string;
  account: string;
  matches: Match[];
  worktrees?: WorktreeFolder[];
  former: TrashEntry[];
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
  const { located: matching, former } = gather(answers);
  const byWholeId = matching.filter(({ thread }) => thread.id === name.id || thread.run?.id === name.id);
  const all = byWholeId.length > 0 && !name.storeKey ? byWholeId : matching;
  const traces = all.filter(isTrace);
  // A thread in the middle of a move is one thread, although both sides show it.
  const located = [...all.filter((one) => !isTrace(one)), ...traces].filter(
    (one, index, sorted) => !isTrace(one) || !sorted.slice(0, index).some(({ thread }) => thread.id === one.thread.id),
  );
  const failures = answers.flatMap(({ error }) => error ?? []);
  const [first, second] = located;
  if (second) {
    throw ambiguity(
      text,
      located.map(({ thread }) => [thread.ref, describeChoice(thread)]),
    );
  }
  if (first && !(destructive && failures.length && first.thread.id !== name.id)) {
    return { located: first, traces: traces.map(({ host }) => host) };
  }
  if (failures[0]) throw name.host ? failures[0] : unanswered(text, answers, first?.host);
  if (former[0] && (hasMoved(former[0].entry) || former[0].entry.state === "trashed")) {
    throw gone(text, former[0]);
  }
  const hosts = answers.map(({ host }) => host);
  const titled = isWord(name) ? await (await import("./titles.js")).findTitled(broker, hosts, name.id) : [];
  throw Object.assign(unheardOf(name, titled), { former: former[0] });
}

function describeChoice({ harness, name, title }: Thread): string {
  return [harness, name && `named ${name}`, title].filter(Boolean).join("  ");
}

/** Whether it may be a word of a title, and is not plainly an id. */
function isWord({ id, storeKey }: ThreadName): boolean {
  return storeKey === null && !/^[rt]?(?=.*\d)[0-9a-f-]{8,}$/.test(id);
}

/** The same thread as it is now. */
export function relocate(broker: Broker, { thread }: Located): Promise<Located> {
  return resolveThread(broker, thread.ref);
}

/** A thread by that name, or else the last one by that name that was deleted or moved away. */
export async function resolveEvenIfGone(broker: Broker, text: string): Promise<Thread> {
  try {
    return (await resolveThread(broker, text)).thread;
  } catch (error) {
    if (!(error instanceof Missing) || !error.former) throw error;
    const { host, entry } = error.former;
    return toThread(host, entry.site, entry.summary, undefined, [], entry.marks);
  }
}

export function ambiguity(text: string, choices: [name: string, label: string][]): MooringError {
  return new Refusal("ambiguous", `${text} names more than one thread. Use one of these:`, { kind: "choose", choices });
}

export function unanswered(text: string, answers: Answer<unknown>[], foundOn?: string): MooringError {
  const silent = answers.flatMap(({ host, error }) => (error ? host : [])).join(", ");
  const message = foundOn
    ? `${text} is not a whole id, and ${silent} did not answer, so it may name another thread there.`
    : `No host that answered has a thread ${text}, but ${silent} did not answer.`;
  return new Refusal("unreachable", message, { kind: "name_host", name: text, host: foundOn });
}

/**
 * Asks each host that the name allows. Unless `waitForAll`, the first to have the thread leaves the others a moment
 * more. Only those that the catalog says have it too are waited for longer.
 */
async function search(broker: Broker, name: ThreadName, waitForAll: boolean): Promise<Answer<Found>[]> {
  const hosts = name.host ? [name.host] : await broker.hosts();
  if (waitForAll || hosts.length === 1) return Promise.all(askHosts(hosts, (host) => findOn(broker, host, name)));

  const enough = new AbortController();
  const impatient = broker.with({ signal: enough.signal });
  const asked = askHosts(hosts, (host) => findOn(impatient, host, name));
  await Promise.race([Promise.all(asked), awaitLikelyHosts(broker, name, hosts, asked, enough.signal)]);
  enough.abort(new Refusal("unreachable", "The host was not waited for."));
  return (await Promise.all(asked)).filter(({ error }) => error !== enough.signal.reason);
}

async function findOn(broker: Broker, host: string, { id, storeKey }: ThreadName): Promise<Found> {
  try {
    return { host, ...(await broker.ask(host, "threads.find", { id, storeKey })) };
  } catch (error) {
    if (hasCode(error, "not_found")) return { host, account: host, matches: [], former: [] };
    throw error;
  }
}

/** Never resolves if no host has the thread. `asked` is in the order of `hosts`. */
async function awaitLikelyHosts(
  broker: Broker,
  { id }: ThreadName,
  hosts: string[],
  asked: Promise<Answer<Found>>[],
  signal: AbortSignal,
): Promise<void> {
  await new Promise<void>((someoneHasIt) => {
    const look = (answer: Answer<Found>): void => {
      if (!answer.error && answer.value.matches.length > 0) someoneHasIt();
    };
    for (const pending of asked) void pending.then(look);
  });
  await delay(STRAGGLER_WAIT_MS, undefined, { signal });
  const catalog = await broker.catalog();
  await Promise.all(asked.filter((_, index) => catalog.knows(hosts[index] ?? "", id)));
}

function gather(answers: Answer<Found>[]): { located: Located[]; former: Former[] } {
  const found = withoutAliases(
    answers.flatMap((answer) => (answer.error ? [] : answer.value)),
    ({ account }) => account,
  );
  return {
    located: found.flatMap(({ host, matches, worktrees }) =>
      matches.map((match) => {
        const thread = toThread(host, match.site, match.summary, match.live, worktrees, match.marks);
        return { ...match, host, thread: { ...thread, interrupted: match.interrupted ?? false } };
      }),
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

function hasMoved({ move }: TrashEntry): boolean {
  return move?.committed ?? false;
}

interface Former {
  host: string;
  entry: TrashEntry;
}

/** No store has the thread. `former` is what its last host remembers of it. */
export class Missing extends Refusal {
  former?: Former;
}

/** For a thread that was moved away, or is in the trash. */
function gone(text: string, former: Former): Missing {
  const { move, summary } = former.entry;
  if (!move?.committed) {
    const message = `${text} is in the trash on ${former.host}.`;
    return Object.assign(new Missing("not_found", message, { kind: "restore", name: text }), { former });
  }
  const { host, sandbox, store } = move.peer;
  const message = `${text} was moved from ${former.host} to ${sandbox ? `the sandbox ${host}:${sandbox}` : host}.`;
  const ref = makeRef(host, summary.id, store);
  return Object.assign(new Missing("moved", message, { kind: "use_ref", ref }), { former });
}

/** `titled` are the threads that have the word in their title or name. */
function unheardOf({ host, id }: ThreadName, titled: Thread[]): Missing {
  const message = `There is no thread ${id} on ${host ?? "any host"}.`;
  if (titled.length === 0) return new Missing("not_found", message, { kind: "list_threads" });
  const choices = titled.map((thread): [string, string] => [
    `${thread.host}:${shortId(thread)}`,
    describeChoice(thread),
  ]);
  const which =
    titled.length === 1 ? "This one has" : `These${titled.length > 10 ? `, of ${titled.length},` : ""} have`;
  return new Missing("not_found", `${message} ${which} it in the title or name:`, { kind: "choose", choices });
}
