import { makeBroker } from "./api/make-broker.js";
import { resumeThread } from "./broker/runs/resume.js";
import { awaitReply, sendPrompt } from "./broker/sharing/send.js";
import { listThreads } from "./broker/threads/list.js";
import { resolveThread } from "./broker/threads/resolve.js";
import { findObstacle, planRemoval, removeThread } from "./broker/trash/remove.js";
import { restoreThread } from "./broker/trash/trash.js";
import { toMooringError } from "./core/errors.js";
import type { Listing, Thread } from "./core/thread.js";
import { checkHarnessName } from "./harnesses/index.js";

export { type ErrorCode, MooringError } from "./core/errors.js";
export type { Listing, Thread } from "./core/thread.js";

export interface MooringOptions {
  sshConfig?: string;
  transport?: "auto" | "ssh2" | "openssh";
  connectTimeoutMs?: number;
  /** Receives warnings and servers' banners, which are otherwise dropped. */
  onNotice?(text: string): void;
}

/**
 * The `mooring` command's hosts, settings and identity, from a program. A `thread` is a ref or `[HOST:]ID`. Every
 * failure is a `MooringError` with the code that `--json` would give. Logins never prompt.
 */
export interface Mooring {
  /** A host that does not answer is reported in `hosts`, and fails nothing. */
  list(options?: {
    hosts?: string[];
    harness?: string;
    live?: boolean;
    sinceMs?: number;
    all?: boolean;
    cached?: boolean;
    limit?: number;
  }): Promise<Listing>;
  /** Makes sure that the thread has a run, without attaching to it. */
  resume(
    thread: string,
    options?: { directory?: string; idleMs?: number; unattended?: boolean; args?: string[] },
  ): Promise<{ status: "started" | "running"; thread: Thread }>;
  /** Resolves once the host has the prompt; with `wait`, once it is answered. One `key` is delivered once. */
  send(
    thread: string,
    text: string,
    options?: { wait?: boolean; key?: string },
  ): Promise<{ id: string; reply: string | null }>;
  /** Moves the thread to its host's trash. `stop` ends its writer first. */
  remove(thread: string, options?: { stop?: boolean }): Promise<Thread>;
  restore(thread: string): Promise<Thread>;
  /** Closes the links. Runs go on. */
  close(): void;
}

/** Hosts are logged in to at first use, and stay so until `close`. */
export function createMooring({ onNotice, sshConfig, transport, connectTimeoutMs }: MooringOptions = {}): Mooring {
  const broker = makeBroker({ sshConfig, transport, connectTimeoutMs, notify: onNotice });
  return {
    list: guarded(async (options = {}) => {
      if (options.harness !== undefined) checkHarnessName(options.harness, (await broker.settings()).harnesses);
      return listThreads(broker, options);
    }),
    resume: guarded(async (name, options = {}) => {
      const { status, thread } = await resumeThread(broker, await resolveThread(broker, name), options);
      return { status, thread };
    }),
    send: guarded(async (name, text, { wait, key } = {}) => {
      const located = await resolveThread(broker, name);
      const { id } = await sendPrompt(broker, located, text, { key });
      return { id, reply: wait ? (await awaitReply(broker, located, id)).reply : null };
    }),
    remove: guarded(async (name, options = {}) => {
      const removal = await planRemoval(broker, await resolveThread(broker, name, { destructive: true }));
      const obstacle = findObstacle(removal, [], options);
      if (obstacle) throw obstacle;
      return removeThread(broker, removal, options);
    }),
    restore: guarded((name) => restoreThread(broker, name)),
    close: () => broker.close(),
  };
}

function guarded<Args extends unknown[], Result>(
  call: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  return (...args) => call(...args).catch((error: unknown) => Promise.reject(toMooringError(error)));
}
