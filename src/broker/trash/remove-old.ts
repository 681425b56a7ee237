import { hasCode, type MooringError, toMooringError } from "../../core/errors.js";
import { newKey } from "../../core/names.js";
import { isInUse, type Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { addressOf, resolveThread } from "../threads/resolve.js";
import { failureOn, forEachStore, inBatches, type Outcome, type StoreAddress } from "./batches.js";
import { forgetThreads, notDeleted, type RemoveOptions, removeThread, toRemoved } from "./remove.js";
import type { OldThreads } from "./select-old.js";
import type { Trashed } from "./trash.js";
import { asLastRemoval } from "./undo.js";

export interface RemovedOld extends Outcome<Trashed> {
  /** How many stayed because they are pinned, or have changed since they were chosen. */
  skipped: { pinned: number; recent: number };
}

/** A thread with the id that its entry in the trash will have. */
type Doomed = Thread & { entry: string };

/** Moves the chosen threads to the trash. Their hosts check each one again, under its lease. */
export function removeOld(
  broker: Broker,
  old: OldThreads,
  options: RemoveOptions,
  onRemoved?: (threads: Trashed[]) => void,
): Promise<RemovedOld> {
  const doomed = old.threads.map((thread) => ({ ...thread, entry: newKey("t") }));
  const deletions = doomed.map(({ host, entry }) => ({ host, entry }));
  return asLastRemoval(broker, deletions, async () => {
    const removal = new OldRemoval(broker, old, options, onRemoved);
    const failures = await forEachStore(doomed, (store, own) => removal.removeFrom(store, own));
    const { threads, errors, skipped } = removal;
    return { threads, errors: [...old.errors, ...errors, ...failures], skipped };
  });
}

class OldRemoval implements RemovedOld {
  readonly threads: Trashed[] = [];
  readonly errors: MooringError[] = [];
  readonly skipped = { pinned: 0, recent: 0 };

  constructor(
    private readonly broker: Broker,
    private readonly old: OldThreads,
    private readonly options: RemoveOptions,
    private readonly onRemoved?: (threads: Trashed[]) => void,
  ) {
    this.skipped.pinned = old.pinned;
  }

  /** A thread that a fork reads is tried again for as long as other threads go, since the fork may be one of them. */
  async removeFrom(store: StoreAddress, doomed: Doomed[]): Promise<void> {
    for (const thread of doomed.filter(isInUse)) await this.stopAndRemove(thread);
    let left = doomed.filter((thread) => !isInUse(thread));
    while (left.length) {
      const needed = new Map<Doomed, MooringError>();
      await inBatches(left, (batch) => this.removeBatch(store, batch, needed));
      if (needed.size === left.length) {
        for (const error of needed.values()) this.errors.push(error);
        return;
      }
      left = [...needed.keys()];
    }
  }

  /** Gives those that the host has left for later. Those that a fork reads are added to `needed`. */
  private async removeBatch(
    store: StoreAddress,
    batch: Doomed[],
    needed: Map<Doomed, MooringError>,
  ): Promise<Doomed[]> {
    const { broker } = this;
    const { host, storeKey } = store;
    const { entries, spared, failures } = await broker.change(host, "trash.delete_many", {
      storeKey,
      threads: Object.fromEntries(batch.map((thread) => [thread.entry, addressOf(thread).id])),
      beforeMs: this.old.beforeMs[host] ?? 0,
      client: broker.client,
      assumeStopped: this.options.assumeStopped ?? false,
    });
    const made = new Map(entries.map((entry) => [entry.id, entry]));
    const removed: Trashed[] = [];
    const later: Doomed[] = [];
    for (const thread of batch) {
      const [entry, reason, failure] = [made.get(thread.entry), spared[thread.entry], failures[thread.entry]];
      if (entry) removed.push(toRemoved(thread, entry));
      else if (reason) this.skipped[reason]++;
      else if (!failure) later.push(thread);
      else {
        const error = notDeleted(failureOn(broker, host, failure), thread);
        if (hasCode(error, "has_dependants")) needed.set(thread, error);
        else this.errors.push(error);
      }
    }
    this.add(removed);
    await forgetThreads(broker, removed);
    return later;
  }

  /** Its age is judged before the stop, since a harness may write as it ends. */
  private async stopAndRemove({ ref, host, entry }: Doomed): Promise<void> {
    try {
      const located = await resolveThread(this.broker, ref);
      if (located.thread.pinned) this.skipped.pinned++;
      else if (Date.parse(located.thread.updatedAt) > (this.old.beforeMs[host] ?? 0)) this.skipped.recent++;
      else this.add([await removeThread(this.broker, { located }, this.options, entry)]);
    } catch (error) {
      this.errors.push(toMooringError(error));
    }
  }

  private add(removed: Trashed[]): void {
    this.threads.push(...removed);
    this.onRemoved?.(removed);
  }
}
