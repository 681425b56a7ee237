import { hasCode, type MooringError, toMooringError } from "../../core/errors.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import { readFailure } from "../../hosts/wire/replies.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { addressOf } from "../threads/resolve.js";

/** The most threads in one request. A host takes as many of them as it can hold at once. */
const BATCH = 500;

/** What a command has done to several threads, and why it left others. */
export interface Outcome<Row> {
  threads: Row[];
  errors: MooringError[];
}

export interface StoreAddress {
  host: string;
  storeKey: string;
}

/**
 * Does `work` for the threads of each store: hosts side by side, and a host's stores in turn. A failure ends the work
 * on its store, or, for a host that is out of reach, on all of them. Gives those failures.
 */
export async function forEachStore<Row extends Thread>(
  threads: Row[],
  work: (store: StoreAddress, threads: Row[]) => Promise<void>,
): Promise<MooringError[]> {
  const errors: MooringError[] = [];
  const byHost = groupBy(threads, ({ host }) => host);
  const workOnHost = async (host: string): Promise<void> => {
    for (const [storeKey, own] of groupBy(byHost.get(host) ?? [], (thread) => addressOf(thread).storeKey)) {
      await work({ host, storeKey }, own).catch((error: unknown) => {
        if (hasCode(error, "unreachable")) throw error;
        errors.push(toMooringError(error));
      });
    }
  };
  const answers = await Promise.all(askHosts([...byHost.keys()], workOnHost));
  return [...errors, ...answers.flatMap(({ error }) => error ?? [])];
}

/** Offers the items to `ask` until it has answered for each. It gives those that it has left for later. */
export async function inBatches<Item>(items: Item[], ask: (batch: Item[]) => Promise<Item[]>): Promise<void> {
  let left = items;
  while (left.length) {
    const batch = left.slice(0, BATCH);
    const later = await ask(batch);
    if (later.length === batch.length) throw new Refusal("failed", "The host answered for none of the threads.");
    left = [...later, ...left.slice(BATCH)];
  }
}

/** One thread's failure in the reply to a batch. */
export function failureOn(broker: Broker, host: string, sent: unknown): MooringError {
  return readFailure(sent, host, (line) => broker.trace(line));
}

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
