import { iso, makeRef, toThread } from "../../catalog/to-thread.js";
import { hasCode, type MooringError } from "../../core/errors.js";
import { nameThread, parseThreadName } from "../../core/names.js";
import { Refusal, type Remedy } from "../../core/remedies.js";
import { counted, shellWord } from "../../core/text.js";
import type { HostStatus, Thread } from "../../core/thread.js";
import type { TrashEntry } from "../../protocol/trash.js";
import type { Broker } from "../broker.js";
import { type Answer, askHosts, toHostStatus, withoutAliases } from "../fleet.js";
import { explain, type RemediesByCode } from "../refusals.js";
import { ambiguity, resolveEvenIfGone, unanswered } from "../threads/resolve.js";

/** A thread in a host's trash, as it was when it was deleted. */
export interface Trashed extends Thread {
  /** Names this copy, where the trash holds several of one thread. */
  entry: string;
  deletedAt: string;
  deletedBy: string;
  bytes: number;
  /** What stays in files that the harness shares between threads. */
  remains: string[];
  /** Where the thread went, if this is what a move left behind. Until the move is finished, `state` is "moving". */
  movedTo: { host: string; sandbox: string | null; ref: string } | null;
}

export interface TrashListing {
  threads: Trashed[];
  hosts: HostStatus[];
}

interface HostTrash {
  account: string;
  threads: Trashed[];
  aliases: Record<string, string>;
  unlisted: number;
}

export function toTrashed(host: string, entry: TrashEntry): Trashed {
  const { id, ms, client, bytes, remains, move } = entry;
  const to = move?.committed ? move.peer : undefined;
  return {
    ...toThread(host, entry.site, entry.summary, undefined, [], entry.marks),
    state: entry.state === "departed" ? "moving" : "saved",
    movedTo: to ? { host: to.host, sandbox: to.sandbox, ref: makeRef(to.host, entry.summary.id, to.store) } : null,
    entry: id,
    deletedAt: iso(ms),
    deletedBy: client,
    bytes,
    remains,
  };
}

/** The trash of these hosts or of all, last deleted first. Ages are told by each host's own clock. */
export async function listTrash(
  broker: Broker,
  hosts: string[],
  olderThanMs = 0,
): Promise<TrashListing & { errors: MooringError[]; unlisted: number }> {
  const answers = await askTrash(broker, hosts, olderThanMs);
  return {
    threads: gather(answers),
    hosts: answers.map(toHostStatus),
    errors: answers.flatMap(({ error }) => error ?? []),
    unlisted: answers.reduce((sum, answer) => sum + (answer.error ? 0 : answer.value.unlisted), 0),
  };
}

/** Every copy in the trash of the one thread by that name, last deleted first. Moves leave copies on several hosts. */
export async function findInTrash(
  broker: Broker,
  text: string,
  { olderThanMs = 0, destructive = false } = {},
): Promise<[Trashed, ...Trashed[]]> {
  const typed = parseThreadName(text);
  const namesRun = typed.storeKey && /^r[0-9a-f]{16}$/.test(typed.id);
  const name = namesRun ? parseThreadName((await resolveEvenIfGone(broker, text)).ref) : typed;
  const answers = await askTrash(broker, name.host ? [name.host] : [], olderThanMs, name.id);
  const keys = answers.map((answer) => (!answer.error && answer.value.aliases[name.storeKey ?? ""]) || name.storeKey);
  const all = gather(answers).filter(({ ref }) => !name.storeKey || keys.some((key) => ref.endsWith(`@${key}`)));
  const whole = all.filter(({ id, entry }) => id === name.id || entry === name.id);
  const partial = name.storeKey ? [] : all.filter((one) => one.name === name.id || hasPartOfId(one, name.id));
  // A whole id wins over a name. A sandbox's id is only its name, and does not.
  const isSandbox = whole.length > 0 && whole.every(({ harness }) => harness === "sandbox");
  const exact = isSandbox ? [...whole, ...partial.filter((one) => one.name === name.id)] : whole;
  const [first, ...rest] = exact.length ? exact : partial;
  const failure = answers.find(({ error }) => error)?.error;
  if (failure && (destructive ? exact.length === 0 : !first))
    throw name.host || failure.code === "store_unreadable" ? failure : unanswered(text, answers, first?.host);
  if (!first)
    throw new Refusal(
      "not_found",
      `There is no thread ${text} in the trash${olderThanMs ? " that is as old as that" : ""}.`,
      { kind: "list_trash" },
    );
  const deleted = new Set([first, ...rest].flatMap(({ ref, movedTo }) => (movedTo ? [] : ref)));
  if (deleted.size > 1 || rest.some(({ id }) => id !== first.id)) throw chooseAmong(text, [first, ...rest]);
  return [first, ...rest];
}

/** Puts a thread back into its store. Nothing is overwritten. */
export async function restoreThread(
  broker: Broker,
  text: string,
  { copy = false, assumeLost = false } = {},
): Promise<Thread> {
  const all = await findInTrash(broker, text);
  const fitting = all.filter(({ movedTo }) => copy === Boolean(movedTo));
  if (fitting.length > 1) throw chooseAmong(text, fitting);
  const trashed = fitting[0] ?? all[0];
  const request = { entry: trashed.entry, client: broker.client, copy, assumeLost };
  try {
    const { site, summary, marks } = await broker.change(trashed.host, "trash.restore", request);
    return toThread(trashed.host, site, summary, undefined, [], marks);
  } catch (error) {
    if (trashed.harness === "sandbox") throw error;
    if (hasCode(error, "refused") && trashed.movedTo) {
      const { host, ref } = trashed.movedTo;
      const message = `${nameThread(trashed)} was moved to ${host}.`;
      throw new Refusal("refused", message, { kind: "resume_moved", ref }, { kind: "restore_copy", thread: trashed });
    }
    throw notRestored(error, trashed);
  }
}

export function notRestored(error: unknown, trashed: Trashed): unknown {
  const occupied: Remedy[] = [{ kind: "clear_way", thread: trashed, entry: trashed.entry }];
  return explain(error, trashed, "restored", { occupied, ...finishFirst(trashed) });
}

/** Destroys one copy in the trash, for good. */
export async function purgeTrashed(broker: Broker, trashed: Trashed): Promise<void> {
  const request = { entry: trashed.entry, client: broker.client };
  await broker.change(trashed.host, "trash.purge", request).catch((error: unknown) => {
    throw explain(error, trashed, "purged", finishFirst(trashed));
  });
}

function finishFirst(thread: Trashed): RemediesByCode {
  const to = thread.movedTo;
  if (!to || thread.state !== "moving") return {};
  return {
    held: [
      { kind: "finish_move", thread, to },
      { kind: "assume_lost", thread, to },
    ],
  };
}

async function askTrash(
  broker: Broker,
  hosts: string[],
  olderThanMs: number,
  named?: string,
): Promise<Answer<HostTrash>[]> {
  const ask = async (host: string): Promise<HostTrash> => {
    const { account, nowMs, entries, aliases, unlisted } = await broker.ask(
      host,
      "trash.entries",
      named ? { named } : {},
    );
    if (unlisted) {
      const lost = `The ledger on ${host} has lost ${counted(unlisted, "folder")} of its trash.`;
      broker.warn(`${lost} See: mooring doctor ${shellWord(host)} --repair`);
    }
    const old = entries.filter(({ ms }) => !olderThanMs || nowMs - ms >= olderThanMs);
    return { account, aliases, unlisted, threads: old.map((entry) => toTrashed(host, entry)) };
  };
  return Promise.all(askHosts(hosts.length ? [...new Set(hosts)] : await broker.hosts(), ask));
}

function gather(answers: Answer<HostTrash>[]): Trashed[] {
  const hosts = withoutAliases(
    answers.flatMap((answer) => (answer.error ? [] : answer.value)),
    ({ account }) => account,
  );
  return hosts.flatMap(({ threads }) => threads).sort((a, b) => b.deletedAt.localeCompare(a.deletedAt));
}

function hasPartOfId({ id }: Thread, part: string): boolean {
  return id !== null && (id.startsWith(part) || id.endsWith(part));
}

function chooseAmong(text: string, copies: Trashed[]): MooringError {
  return ambiguity(
    text,
    copies.map(({ host, entry, deletedAt, title }) => [`${host}:${entry}`, `deleted ${deletedAt}  ${title ?? ""}`]),
  );
}
