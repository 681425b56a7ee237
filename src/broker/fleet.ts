import pLimit from "p-limit";
import { type MooringError, toMooringError } from "../core/errors.js";
import type { HostStatus } from "../core/thread.js";
import { MAX_LINKS } from "../hosts/pool.js";

export type Answer<T> = { host: string; value: T; error?: undefined } | { host: string; error: MooringError };

/** Asks hosts in parallel, so that a dead or hung one delays only itself. None of the promises rejects. */
export function askHosts<T>(hosts: string[], ask: (host: string) => Promise<T>): Promise<Answer<T>>[] {
  const limit = pLimit(MAX_LINKS);
  return hosts.map((host) =>
    limit(async () => {
      try {
        return { host, value: await ask(host) };
      } catch (error) {
        return { host, error: toMooringError(error) };
      }
    }),
  );
}

export function toHostStatus({ host, error }: { host: string; error?: MooringError }): HostStatus {
  if (!error) return { name: host, status: "ok" };
  const isUnreachable = error.code === "unreachable" || error.code === "host_key_changed";
  const status = isUnreachable ? "unreachable" : error.code === "needs_login" ? "needs_login" : "failed";
  return { name: host, status, error: error.message };
}

/** Of several names for one account, keeps the first. */
export function withoutAliases<T>(answers: T[], account: (answer: T) => string): T[] {
  const seen = new Set<string>();
  return answers.filter((answer) => {
    const isFirst = !seen.has(account(answer));
    seen.add(account(answer));
    return isFirst;
  });
}
