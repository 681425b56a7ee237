import type { Thread } from "../../src/core/thread.js";

/** A saved thread on vm1, last changed on that day of January 2026. */
export function thread(ref: string, day: number, fields: Partial<Thread> = {}): Thread {
  const updatedAt = new Date(Date.UTC(2026, 0, day)).toISOString();
  const saved = { state: "saved", activity: null, run: null, name: null, waitingSince: null };
  return {
    ref,
    host: "vm1",
    harness: "claude",
    id: ref,
    title: ref,
    directory: "/w/app",
    ...saved,
    updatedAt,
    ...fields,
  } as Thread;
}

/** The fields of a thread whose run has that id. With `waitingSince` it needs a person. */
export function running(id: string, waitingSince: string | null = null): Partial<Thread> {
  const run = { id, startedAt: "2026-01-01T00:00:00.000Z", controller: null };
  return { state: "running", activity: waitingSince ? "waiting" : "idle", run, waitingSince };
}
