import { MooringError, toMooringError } from "../../core/errors.js";
import { nameThread, newKey, typeThread } from "../../core/names.js";
import { entry as trashEntry } from "../../hosts/move-replies.js";
import * as replies from "../../hosts/replies.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { stopThread } from "../runs/stop.js";
import type { Located } from "../threads/resolve.js";
import { type Trashed, toTrashed } from "./trash.js";

/** A thread, and everything that deleting it would move to the trash. */
export interface Removal extends replies.Preview {
  located: Located;
}

export interface RemoveOptions {
  /** End the thread's writer first. */
  stop?: boolean;
  assumeStopped?: boolean;
}

/** Changes nothing. */
export async function planRemoval(broker: Broker, located: Located): Promise<Removal> {
  const { host, site, thread } = located;
  if (located.live.state === "moving") throw refusal(heldBy(located.live), located);
  if (!located.summary) {
    const hint = `End its run instead: mooring stop ${typeThread(thread)}`;
    throw new MooringError("held", `${nameThread(thread)} is open, and has no saved conversation to delete yet.`, hint);
  }
  return {
    located,
    ...(await broker.call(host, "trash.preview", { store: site.key, id: thread.id }, replies.preview)),
  };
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
      new MooringError("has_dependants", `these threads would no longer resume: ${stranded.join(", ")}`),
      located,
    );
  }
  if (state === "unknown")
    return options.assumeStopped ? undefined : refusal(new MooringError("unknown_state", reason ?? ""), located);
  if (state === "saved" || options.stop) return undefined;
  return refusal(heldBy(located.live), located);
}

/** Why a thread that has a writer cannot be taken from it. */
export function heldBy({ obstacle }: replies.Live): MooringError {
  return new MooringError("held", obstacle ?? "it is not free");
}

/** Forks come before the threads that they read, and a subagent is left to the thread that takes it along. */
export function orderRemovals(removals: Removal[]): Removal[] {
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
  const { host, site, thread, live } = located;
  if (options.stop && live.state !== "saved" && live.state !== "unknown") await stopThread(broker, located);
  const assumeStopped = options.assumeStopped ?? false;
  const request = { store: site.key, id: thread.id, key: newKey("t"), client: broker.client.name, assumeStopped };
  const entry = await broker.change(host, "trash.delete", request, trashEntry).catch((error: unknown) => {
    throw refusal(error, located);
  });
  await forgetThread(broker, located);
  return toTrashed(host, entry);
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
  const hints = {
    held: thread.state === "moving" ? undefined : `End its writer first: mooring rm --stop ${typeThread(thread)}`,
    unknown_state: `If you know that nothing is writing it: mooring rm --assume-stopped ${typeThread(thread)}`,
    has_dependants: "Name them in the same command to delete them too.",
  };
  return toMooringError(explain(error, thread, "deleted", hints));
}
