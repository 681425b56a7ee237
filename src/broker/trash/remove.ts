import { type MooringError, toMooringError } from "../../core/errors.js";
import { nameThread, newKey } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import { isInUse, type Thread } from "../../core/thread.js";
import type { Preview, TrashEntry } from "../../protocol/trash.js";
import type { Broker } from "../broker.js";
import { explain, heldBy, type RemediesByCode } from "../refusals.js";
import { stopThread } from "../runs/stop.js";
import { addressOf, type Located, resolveThread } from "../threads/resolve.js";
import type { Outcome } from "./batches.js";
import { type Trashed, toTrashed } from "./trash.js";
import { asLastRemoval } from "./undo.js";

/** A thread, and everything that deleting it would move to the trash. */
export interface Removal extends Preview {
  located: Located;
}

export interface RemoveOptions {
  /** End the thread's writer first. */
  stop?: boolean;
  assumeStopped?: boolean;
}

export interface RemovalPlan {
  /** Every thread that was found, in the order in which they have to go. */
  found: Removal[];
  /** Those of them that nothing is known to stand in the way of. */
  possible: Removal[];
  errors: MooringError[];
}

/** Changes nothing. */
export async function planRemovals(broker: Broker, names: string[], options: RemoveOptions): Promise<RemovalPlan> {
  const errors: MooringError[] = [];
  const byRef = new Map<string, Removal>();
  for (const name of names) {
    try {
      const located = await resolveThread(broker, name, { destructive: true });
      byRef.set(located.thread.ref, await planRemoval(broker, located));
    } catch (error) {
      errors.push(toMooringError(error));
    }
  }
  const found = orderRemovals([...byRef.values()]);
  const possible: Removal[] = [];
  for (const removal of found) {
    const obstacle = findObstacle(removal, possible, options);
    if (obstacle) errors.push(obstacle);
    else possible.push(removal);
  }
  return { found, possible, errors };
}

export async function planRemoval(broker: Broker, located: Located): Promise<Removal> {
  const { host, thread } = located;
  if (located.live.state === "moving") throw notDeleted(heldBy(located.live), located.thread);
  if (!located.summary) {
    throw new Refusal("held", `${nameThread(thread)} is open, and has no saved conversation to delete yet.`, {
      kind: "stop_instead",
      thread,
    });
  }
  const preview = await broker.ask(host, "trash.preview", addressOf(thread));
  return { located, ...preview, remains: withWorktree(preview.remains, thread) };
}

export function withWorktree(remains: string[], thread: Thread): string[] {
  return thread.worktree === null ? remains : [...remains, `Its worktree ${thread.worktree} stays, with its files.`];
}

/** Why a planned removal would be refused, as far as can be told beforehand. `others` are deleted together with it. */
export function findObstacle(removal: Removal, others: Removal[], options: RemoveOptions): MooringError | undefined {
  const { located } = removal;
  const { state, reason } = located.live;
  const going = others
    .filter((other) => inSameStore(other, removal))
    .flatMap((other) => [other.located.thread.id, ...other.subagents]);
  const stranded = removal.dependants.filter((id) => !going.includes(id));
  if (stranded.length) return notDeleted(stranding(stranded), located.thread);
  if (state === "unknown")
    return options.assumeStopped ? undefined : notDeleted(new Refusal("unknown_state", `${reason}.`), located.thread);
  if (state === "saved" || options.stop) return undefined;
  return notDeleted(heldBy(located.live), located.thread);
}

/** Forks come before the threads that they read, and a subagent is left to the thread that takes it along. */
function orderRemovals(removals: Removal[]): Removal[] {
  const ordered = new Set<Removal>();
  const visited = new Set<Removal>();
  const takes = (one: Removal, other: Removal): boolean =>
    inSameStore(one, other) && one.subagents.includes(other.located.thread.id ?? "");
  const wanted = removals.filter((removal) => !removals.some((other) => takes(other, removal)));
  const visit = (removal: Removal): void => {
    if (visited.has(removal)) return;
    visited.add(removal);
    for (const other of wanted) {
      const ids = [other.located.thread.id ?? "", ...other.subagents];
      if (inSameStore(other, removal) && ids.some((id) => removal.dependants.includes(id))) visit(other);
    }
    ordered.add(removal);
  };
  wanted.forEach(visit);
  return [...ordered];
}

/** Moves the threads to the trash in turn, as one `rm` that `restoreLast` undoes. `onEach` is told of each attempt. */
export function removeThreads(
  broker: Broker,
  removals: Removal[],
  options: RemoveOptions,
  onEach?: (thread: Trashed | undefined, removal: Removal) => void,
): Promise<Outcome<Trashed>> {
  const planned = removals.map((removal) => ({ removal, host: removal.located.host, entry: newKey("t") }));
  const deletions = planned.map(({ host, entry }) => ({ host, entry }));
  return asLastRemoval(broker, deletions, async () => {
    const { threads, errors }: Outcome<Trashed> = { threads: [], errors: [] };
    for (const { removal, entry } of planned) {
      const thread = await removeThread(broker, removal, options, entry).catch((error: unknown) => {
        errors.push(toMooringError(error));
        return undefined;
      });
      if (thread) threads.push(thread);
      onEach?.(thread, removal);
    }
    return { threads, errors };
  });
}

/** Moves the thread to its host's trash, where its entry gets the id `key`. */
export async function removeThread(
  broker: Broker,
  { located }: Pick<Removal, "located">,
  options: RemoveOptions,
  key = newKey("t"),
): Promise<Trashed> {
  const { host, thread, live } = located;
  if (options.stop && isInUse(live)) await stopThread(broker, located);
  const assumeStopped = options.assumeStopped ?? false;
  const request = { ...addressOf(thread), key, client: broker.client, assumeStopped };
  const entry = await broker.change(host, "trash.delete", request).catch((error: unknown) => {
    throw notDeleted(error, thread);
  });
  await forgetThread(broker, located);
  return toRemoved(thread, entry);
}

export function toRemoved(thread: Thread, entry: TrashEntry): Trashed {
  return { ...toTrashed(thread.host, entry), worktree: thread.worktree, remains: withWorktree(entry.remains, thread) };
}

export function forgetThread(broker: Broker, { thread }: Located): Promise<void> {
  return forgetThreads(broker, [thread]);
}

/** The catalog is only a cache, so failing to update it fails nothing. */
export async function forgetThreads(broker: Broker, threads: Thread[]): Promise<void> {
  try {
    const catalog = await broker.catalog();
    const forget = catalog.db.transaction(() => {
      for (const thread of threads) catalog.forgetThread(thread.host, addressOf(thread).storeKey, thread.id ?? "");
    });
    forget.immediate();
  } catch (error) {
    broker.trace(`The catalog was not updated: ${toMooringError(error).message}`);
  }
}

function inSameStore({ located: a }: Removal, { located: b }: Removal): boolean {
  return a.host === b.host && a.site.key === b.site.key;
}

export function stranding(forks: string[]): MooringError {
  return new Refusal("has_dependants", `these threads would no longer resume: ${forks.join(", ")}.`);
}

export function notDeleted(error: unknown, thread: Thread): MooringError {
  const remedies: RemediesByCode = {
    held: thread.state === "moving" ? [] : [{ kind: "stop_and_remove", thread }],
    unknown_state: [{ kind: "assume_stopped", command: ["rm"], thread }],
    has_dependants: [{ kind: "remove_together" }],
  };
  return toMooringError(explain(error, thread, "deleted", remedies));
}
