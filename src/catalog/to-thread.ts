import { oneLine } from "../core/text.js";
import type { Thread } from "../core/thread.js";
import type { Live, Marks, Site, Summary, WorktreeFolder } from "../protocol/values.js";
import type { Row } from "./catalog.js";

export type Shown = Omit<Summary | Row, "store" | "stamp" | "sweptMs" | "damage">;

/** A thread's name everywhere. `id` may be that of a run. */
export function makeRef(host: string, id: string, storeKey: string): string {
  return `${host}:${id}@${storeKey}`;
}

/** A thread has a summary, something live, or both. */
export function toThread(
  host: string,
  site: Site,
  summary: Shown | null,
  live: Live | undefined,
  worktrees: WorktreeFolder[] = [],
  marks?: Marks,
): Thread {
  const id = summary?.id ?? live?.id ?? null;
  const run = live?.run;
  const controller = run?.controller;
  const startedMs = run?.startedMs ?? Date.now();
  const directory = summary?.directory ?? live?.directory ?? null;
  const worktree =
    site.sandbox === null ? worktrees.find(({ path }) => `${directory}/`.startsWith(`${path}/`)) : undefined;
  const updatedMs = summary?.updatedMs ?? startedMs;
  return {
    ref: makeRef(host, id ?? run?.id ?? "", site.key),
    host,
    harness: site.harness,
    id,
    name: marks?.name ?? null,
    title: (summary?.title && oneLine(summary.title)) || null,
    directory,
    branch: summary?.branch ?? worktree?.branch ?? null,
    worktree: worktree?.name ?? null,
    sandbox: site.sandbox,
    state: live?.state ?? "saved",
    activity: live?.activity ?? null,
    // A harness that was started by hand has no keeper to note the time, but writes its question down.
    waitingSince: live?.activity === "waiting" ? iso(live.activityMs ?? updatedMs) : null,
    run: run
      ? {
          id: run.id,
          startedAt: iso(run.startedMs),
          controller: controller
            ? { client: controller.client, epoch: controller.epoch, since: iso(controller.sinceMs) }
            : null,
        }
      : null,
    interrupted: false,
    pinned: marks?.pinned ?? false,
    unread: marks?.unread ?? false,
    createdAt: iso(summary?.createdMs ?? startedMs),
    updatedAt: iso(updatedMs),
    kind: summary?.kind ?? "interactive",
    archived: Boolean(summary?.archived),
    empty: Boolean(summary?.empty ?? true),
    parent: summary?.parent ?? null,
    store: site.path,
    reason: live?.reason ?? null,
    cached: false,
  };
}

export function iso(ms: number): string {
  return new Date(ms).toISOString();
}
