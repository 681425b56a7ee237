/** Turns what a host's threads did into what the board is told of them. */
import { hostname } from "node:os";
import { posix } from "node:path";
import type { Broker } from "../../broker/broker.js";
import type { ThreadWork } from "../../broker/reading/usage.js";
import { clockErrorMs } from "../../catalog/query.js";
import { placeOf } from "../../core/names.js";
import type { Thread } from "../../core/thread.js";
import { type Checkout, locateCheckouts } from "../checkouts.js";
import type { Input } from "../operations/table.js";
import * as value from "../operations/values.js";
import { isNamed } from "./title.js";

export interface Report {
  thread: Thread;
  session: Input<"start_session">;
  files: string[];
  subagents: Report[];
}

type Locate = (thread: Thread, directory: string | null) => Checkout | undefined;

/** A report for each of one host's threads that is in a repository, and is live or has changed within `sinceMs`. */
export async function makeReports(
  broker: Broker,
  host: string,
  all: ThreadWork[],
  { sinceMs, withText }: { sinceMs: number; withText: boolean },
): Promise<Report[]> {
  const catalog = await broker.catalog();
  const known = catalog.host(host);
  const errorMs = known ? clockErrorMs(known) : 0;
  const ourTime = (time: string): number => Math.max(0, Math.min(Date.parse(time) - errorMs, Date.now()));
  const activeMs = (thread: Thread): number => (thread.activity === "working" ? Date.now() : ourTime(thread.updatedAt));

  const children = new Map<string, ThreadWork[]>();
  const place = ({ sandbox, store }: Thread, id: string | null): string => JSON.stringify([sandbox, store, id]);
  for (const work of all.filter(({ thread }) => thread.parent !== null)) {
    const key = place(work.thread, work.thread.parent);
    children.set(key, [...(children.get(key) ?? []), work]);
  }
  const below = ({ thread }: ThreadWork): ThreadWork[] => children.get(place(thread, thread.id)) ?? [];
  const family = (work: ThreadWork): ThreadWork[] => [work, ...below(work).flatMap(family)];
  const isCurrent = ({ thread }: ThreadWork): boolean =>
    thread.state === "running" || thread.state === "external" || activeMs(thread) >= Date.now() - sinceMs;
  const roots = all.filter((work) => work.thread.parent === null && !work.thread.empty && family(work).some(isCurrent));
  const locate = await locateAll(broker, host, roots.flatMap(family));

  const titleOf = (thread: Thread): string | undefined =>
    thread.title && (withText || isNamed(catalog, thread))
      ? value.cut(thread.title, value.LIMITS.titleCharacters)
      : undefined;
  const report = (work: ThreadWork, checkout: Checkout): Report => ({
    thread: work.thread,
    session: {
      ...describe(work, checkout),
      title: titleOf(work.thread),
      startedAt: new Date(ourTime(work.thread.createdAt)).toISOString(),
      at: new Date(activeMs(work.thread)).toISOString(),
    },
    files: filesOf(work).flatMap((file) => {
      // Asked of each file, which may lie in another worktree of the repository, or in a nested one.
      const around = locate(work.thread, posix.dirname(file));
      if (around?.remote !== checkout.remote) return [];
      return value.path.safeParse(posix.join(around.prefix, posix.basename(file))).data ?? [];
    }),
    subagents: below(work).map((subagent) => report(subagent, checkout)),
  });
  return roots.toReversed().flatMap((work) => {
    const checkout = locate(work.thread, work.thread.directory);
    return checkout ? report(work, checkout) : [];
  });
}

function filesOf({ thread, files }: ThreadWork): string[] {
  return files.map((file) => (posix.isAbsolute(file) ? file : posix.join(thread.directory ?? "", file)));
}

async function locateAll(broker: Broker, host: string, works: ThreadWork[]): Promise<Locate> {
  const found = new Map<string | null, Map<string, Checkout>>();
  for (const sandbox of new Set(works.map(({ thread }) => thread.sandbox))) {
    const directories = works
      .filter(({ thread }) => thread.sandbox === sandbox)
      .flatMap((work) => [work.thread.directory ?? "", ...filesOf(work).map((file) => posix.dirname(file))]);
    found.set(sandbox, await locateCheckouts(broker, { host, sandbox }, directories));
  }
  return ({ sandbox }, directory) => found.get(sandbox)?.get(directory ?? "");
}

function describe({ thread, usage }: ThreadWork, checkout: Checkout): Input<"start_session"> {
  const recorded = thread.branch === "HEAD" ? undefined : value.key().safeParse(thread.branch).data;
  // A thread that has no writer may be older than the checkout's present branch.
  const branch = thread.state === "saved" ? (recorded ?? checkout.branch) : checkout.branch;
  const host = thread.host === "local" ? hostname() : thread.host;
  return {
    repository: checkout.remote,
    harness: thread.harness,
    harnessId: thread.id ?? thread.ref,
    host: placeOf({ host, sandbox: thread.sandbox }),
    run: (thread.parent === null && thread.run?.id) || null,
    branch,
    head: branch === checkout.branch ? checkout.head : undefined,
    usage: usage.slice(0, value.LIMITS.modelsPerCall).map((one) => ({
      model: value.key().safeParse(one.model).data ?? "unknown",
      inputTokens: one.input,
      outputTokens: one.output,
      cacheReadTokens: one.cacheRead,
      cacheWriteTokens: one.cacheWrite,
      costUsd: one.partial ? null : one.costUsd,
    })),
  };
}
