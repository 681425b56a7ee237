import { type MooringError, toMooringError } from "../../core/errors.js";
import { nameThread, newKey } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Preview } from "../../protocol/trash.js";
import type { Broker } from "../broker.js";
import { explain, heldBy, type RemediesByCode } from "../refusals.js";
import { stopThread } from "../runs/stop.js";
import { addressOf, type Located, resolveThread } from "../threads/resolve.js";
import { type Trashed, toTrashed } from "./trash.js";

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
  if (located.live.state === "moving") throw refusal(heldBy(located.live), located);
  if (!located.summary) {
    throw new Refusal("held", `${nameThread(thread)} is open, and has no saved conversation to delete yet.`, {
      kind: "stop_instead",
      thread,
    });
  }
  const preview = await broker.ask(host, "trash.preview", addressOf(thread));
  return { located, ...preview, remains: withWorktree(preview.remains, located) };
}

function withWorktree(remains: string[], { thread }: Located): string[] {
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
  if (stranded.length) {
    return refusal(
      new Refusal("has_dependants", `these threads would no longer resume: ${stranded.join(", ")}.`),
      located,
    );
  }
  if (state === "unknown")
    return options.assumeStopped ? undefined : refusal(new Refusal("unknown_state", `${reason}.`), located);
  if (state === "saved" || options.stop) return undefined;
  return refusal(heldBy(located.live), located);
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

/** Moves the thread to its host's trash. */
export async function removeThread(broker: Broker, { located }: Removal, options: RemoveOptions): Promise<Trashed> {
  const { host, thread, live } = located;
  if (options.stop && live.state !== "saved" && live.state !== "unknown") await stopThread(broker, located);
  const assumeStopped = options.assumeStopped ?? false;
  const request = { ...addressOf(thread), key: newKey("t"), client: broker.client, assumeStopped };
  const entry = await broker.change(host, "trash.delete", request).catch((error: unknown) => {
    throw refusal(error, located);
  });
  await forgetThread(broker, located);
  return { ...toTrashed(host, entry), worktree: thread.worktree, remains: withWorktree(entry.remains, located) };
}

/** The catalog is only a cache, so failing to update it fails nothing. */
export async function forgetThread(broker: Broker, { host, site, thread }: Located): Promise<void> {
  try {
    (await broker.catalog()).forgetThread(host, site.key, thread.id ?? "");
  } catch (error) {
    broker.trace(`The catalog was not updated: ${toMooringError(error).message}`);
  }
}

function inSameStore({ located: a }: Removal, { located: b }: Removal): boolean {
  return a.host === b.host && a.site.key === b.site.key;
}

function refusal(error: unknown, { thread }: Located): MooringError {
  const remedies: RemediesByCode = {
    held: thread.state === "moving" ? [] : [{ kind: "stop_and_remove", thread }],
    unknown_state: [{ kind: "assume_stopped", command: ["rm"], thread }],
    has_dependants: [{ kind: "remove_together" }],
  };
  return toMooringError(explain(error, thread, "deleted", remedies));
}
