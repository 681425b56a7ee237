import { iso, toThread } from "../catalog/to-thread.js";
import { MooringError } from "../core/errors.js";
import { parseThreadName, typeThread } from "../core/names.js";
import type { HostStatus, Thread } from "../core/thread.js";
import * as replies from "../hosts/replies.js";
import type { Broker } from "./broker.js";
import { type Answer, askHosts, toHostStatus, withoutAliases } from "./fleet.js";
import { explain } from "./refusals.js";
import { ambiguity, unanswered } from "./resolve.js";

/** A thread in a host's trash, as it was when it was deleted. */
export interface Trashed extends Thread {
  /** Names this copy, where the trash holds several of one thread. */
  entry: string;
  deletedAt: string;
  deletedBy: string;
  bytes: number;
  /** What stays in files that the harness shares between threads. */
  remains: string[];
}

export interface TrashListing {
  threads: Trashed[];
  hosts: HostStatus[];
}

interface HostTrash {
  account: string;
  threads: Trashed[];
}

export function toTrashed(host: string, entry: replies.TrashEntry): Trashed {
  const { id, ms, client, bytes, remains } = entry;
  return {
    ...toThread(host, entry.site, entry.summary, undefined),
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
): Promise<TrashListing & { errors: MooringError[] }> {
  const answers = await askTrash(broker, hosts, olderThanMs);
  return {
    threads: gather(answers),
    hosts: answers.map(toHostStatus),
    errors: answers.flatMap(({ error }) => error ?? []),
  };
}

/** Every copy in the trash of the one thread by that name, last deleted first. */
export async function findInTrash(broker: Broker, text: string, olderThanMs = 0): Promise<[Trashed, ...Trashed[]]> {
  const name = parseThreadName(text);
  const answers = await askTrash(broker, name.host ? [name.host] : [], olderThanMs);
  const all = gather(answers).filter(({ ref }) => !name.store || ref.endsWith(`@${name.store}`));
  const exact = all.filter(({ id, entry }) => id === name.id || entry === name.id);
  const partial = name.store ? [] : all.filter(({ id }) => id?.startsWith(name.id) || id?.endsWith(name.id));
  const [first, ...rest] = exact.length ? exact : partial;
  const failure = answers.find(({ error }) => error)?.error;
  if (failure && exact.length === 0) throw name.host ? failure : unanswered(text, answers, first?.host);
  if (!first)
    throw new MooringError(
      "not_found",
      `There is no thread ${text} in the trash.`,
      "See what is there: mooring trash ls",
    );
  if (rest.some(({ ref }) => ref !== first.ref)) throw chooseAmong(text, [first, ...rest]);
  return [first, ...rest];
}

/** Puts a thread back into its store. Nothing is overwritten. */
export async function restoreThread(broker: Broker, text: string): Promise<Thread> {
  const copies = await findInTrash(broker, text);
  if (copies.length > 1) throw chooseAmong(text, copies);
  const [trashed] = copies;
  const request = { entry: trashed.entry, client: broker.client.name };
  try {
    const { site, summary } = await broker.change(trashed.host, "trash.restore", request, replies.trashEntry);
    return toThread(trashed.host, site, summary, undefined);
  } catch (error) {
    const occupied = `Move that away, or delete the thread that is there (mooring rm ${typeThread(trashed)}), then: mooring trash restore ${trashed.host}:${trashed.entry}`;
    throw explain(error, trashed, "restored", { occupied });
  }
}

/** Destroys one copy in the trash, for good. */
export async function purgeTrashed(broker: Broker, trashed: Trashed): Promise<void> {
  const request = { entry: trashed.entry, client: broker.client.name };
  await broker.change(trashed.host, "trash.purge", request, replies.trashEntry).catch((error: unknown) => {
    throw explain(error, trashed, "purged", {});
  });
}

async function askTrash(broker: Broker, hosts: string[], olderThanMs: number): Promise<Answer<HostTrash>[]> {
  const ask = async (host: string): Promise<HostTrash> => {
    const { account, nowMs, entries } = await broker.call(host, "trash.entries", {}, replies.trashEntries);
    const old = entries.filter(({ ms }) => !olderThanMs || nowMs - ms >= olderThanMs);
    return { account, threads: old.map((entry) => toTrashed(host, entry)) };
  };
  return Promise.all(askHosts(broker, hosts.length ? [...new Set(hosts)] : await broker.hosts(), ask));
}

function gather(answers: Answer<HostTrash>[]): Trashed[] {
  const hosts = withoutAliases(
    answers.flatMap((answer) => (answer.error ? [] : answer.value)),
    ({ account }) => account,
  );
  return hosts.flatMap(({ threads }) => threads).sort((a, b) => b.deletedAt.localeCompare(a.deletedAt));
}

function chooseAmong(text: string, copies: Trashed[]): MooringError {
  return ambiguity(
    text,
    copies.map(({ host, entry, deletedAt, title }) => [`${host}:${entry}`, `deleted ${deletedAt}  ${title ?? ""}`]),
  );
}
