import { setTimeout as delay } from "node:timers/promises";
import { type Broker, SILENT } from "../../broker/broker.js";
import { askHosts } from "../../broker/fleet.js";
import { readWork } from "../../broker/reading/usage.js";
import type { Refreshed } from "../../broker/threads/list.js";
import { hasCode, type MooringError, toMooringError } from "../../core/errors.js";
import type { Overlap } from "../operations/records.js";
import type { Board } from "../operations/table.js";
import { LIMITS } from "../operations/values.js";
import { revokeEndedRuns } from "../runs.js";
import { makeReports, type Report } from "./reports.js";
import { shareText } from "./text.js";

const DAY_MS = 86_400_000;

export interface SyncOptions {
  hosts?: string[];
  sinceMs?: number;
  shareText?: boolean;
  /** Kept between syncs, so that a thread which has not changed is not sent again. */
  sent?: Set<string>;
}

export interface Synced extends Refreshed {
  /** How many were reported, subagents included. */
  sessions: number;
  /** The newest of those that appeared during this sync. */
  overlaps: Overlap[];
}

/** Reports the threads on the client's hosts to the board. It only reads the hosts. */
export async function syncBoard(broker: Broker, board: Board, options: SyncOptions = {}): Promise<Synced> {
  const { hosts, sinceMs = DAY_MS, sent = new Set() } = options;
  const withText = options.shareText ?? (await broker.settings()).board.share_text ?? false;
  const lookedMs = Date.now();
  const { threads, ...refreshed } = await readWork(broker, { hosts });
  const synced = { ...refreshed, sessions: 0 };
  const answered = refreshed.hosts.filter(({ status }) => status === "ok").map(({ name }) => name);
  await revokeEndedRuns(broker, board, answered, lookedMs);
  const [earlier] = (await board.call("list_overlaps", { all: true, limit: 1 })).overlaps;

  const send = async ({ thread, session: details, files, subagents }: Report, parent?: number): Promise<void> => {
    const { session } = await board.call("start_session", { ...details, parent });
    synced.sessions++;
    for (let start = 0; start < files.length; start += LIMITS.touchesPerCall) {
      const touched = { session: session.id, files: files.slice(start, start + LIMITS.touchesPerCall), at: details.at };
      await board.call("add_entries", touched);
    }
    for (const subagent of subagents) await send(subagent, session.id);
    if (withText) await shareText(broker, board, thread, session);
  };

  const threadsOf = (host: string) => threads.filter(({ thread }) => thread.host === host);
  const reportsOf = (host: string) => makeReports(broker, host, threadsOf(host), { sinceMs, withText });
  const stale = new Set(sent);
  const refusals: MooringError[] = [];
  for (const answer of await Promise.all(askHosts(answered, reportsOf))) {
    if (answer.error) synced.warnings.push(`${answer.host}: its checkouts cannot be read: ${answer.error.message}`);
    if (answer.error) continue;
    for (const report of answer.value) {
      const mark = JSON.stringify(report);
      if (stale.delete(mark)) continue;
      try {
        await send(report);
        sent.add(mark);
      } catch (error) {
        // These are about one thread, such as one that is another person's, and must not keep the others out.
        if (!hasCode(error, "forbidden", "bad_usage", "too_large", "not_found", "store_unreadable")) throw error;
        refusals.push(error);
      }
    }
  }
  for (const mark of stale) sent.delete(mark);
  if (refusals[0] && sent.size + synced.sessions === 0) throw refusals[0];
  synced.warnings.push(...new Set(refusals.map(({ message }) => `A thread was left out. ${message}`)));
  const { overlaps } = await board.call("list_overlaps", { limit: LIMITS.page });
  return { ...synced, overlaps: overlaps.filter(({ id }) => id > (earlier?.id ?? 0)) };
}

/** Syncs until `signal` aborts. A problem is told when it appears, not again at each round. */
export async function keepSyncing(
  broker: Broker,
  board: Board,
  { everyMs, signal, warn }: { everyMs: number; signal: AbortSignal; warn(text: string): void },
): Promise<void> {
  // Nobody is there to answer a login's prompt.
  const unattended = broker.with({ ...SILENT, signal });
  const sent = new Set<string>();
  for (let told: string[] = []; !signal.aborted; await delay(everyMs, undefined, { signal }).catch(() => {})) {
    const problems = await syncBoard(unattended, board, { sent }).then(
      ({ warnings, errors }) => [...warnings, ...errors.map(({ message }) => message)],
      (error) => [toMooringError(error).message],
    );
    for (const problem of problems) if (!told.includes(problem) && !signal.aborted) warn(`sync: ${problem}`);
    told = problems;
  }
}
