// What the library promises. Programs are written against this, so it only grows.
import type { Entry, Hit, Overview } from "../core/conversation.js";
import type { Listing, Thread, ThreadChange } from "../core/thread.js";

export interface MooringOptions {
  sshConfig?: string;
  transport?: "auto" | "ssh2" | "openssh";
  connectTimeoutMs?: number;
  /** Receives warnings and servers' banners, which are otherwise dropped. */
  onNotice?(text: string): void;
}

/** `AbortSignal`, named so that a program which has neither Node's nor the DOM's types still compiles. */
type Signal = typeof globalThis extends { AbortSignal: { prototype: infer Known } } ? Known : never;

interface Cancellable {
  /** Makes the call reject at once, with the signal's reason. No other call is disturbed. */
  signal?: Signal;
}

interface Filter extends Cancellable {
  hosts?: string[];
  harness?: string;
  live?: boolean;
  waiting?: boolean;
  sinceMs?: number;
  all?: boolean;
  cached?: boolean;
  limit?: number;
}

interface Launch extends Cancellable {
  directory?: string;
  idleMs?: number;
  unattended?: boolean;
  args?: string[];
}

interface Running {
  status: "started" | "running";
  thread: Thread;
}

/**
 * The `mooring` command's hosts, settings and identity, from a program. A `thread` is a ref, `[HOST:]NAME` or `[HOST:]ID`.
 * Every failure is a `MooringError` with the code that `--json` would give. Logins never prompt. Calls may overlap.
 */
export interface Mooring {
  /** A host that does not answer is reported in `hosts`, and fails nothing. */
  list(options?: Filter): Promise<Listing>;
  /** The threads that hold all the words, best first. `total` is their number without the limit. */
  search(
    words: string,
    options?: Filter & {
      /** Also look in the commands that agents ran and the paths of the files that they touched. */
      tools?: boolean;
    },
  ): Promise<Omit<Listing, "threads"> & { threads: (Thread & { matches: Hit[] })[]; total: number }>;
  /** The conversation; with `last`, only that many entries from its end. */
  read(
    thread: string,
    options?: Cancellable & { last?: number },
  ): Promise<Overview & { thread: Thread; entries: Entry[] }>;
  /** Changes to the live threads of all hosts, or to those in `threads`. It goes on through lost links, until `close`. */
  changes(options?: Cancellable & { threads?: string[] }): AsyncIterable<ThreadChange>;
  /** Starts a harness on a new thread, without attaching to it. The host is `local` unless one is named. */
  start(
    harness: string,
    options?: Launch & {
      host?: string;
      sandbox?: string;
      prompt?: string;
      /** A name for the thread, to use in place of its id. */
      name?: string;
      /** Make a branch and a git worktree of this name from the checkout in `directory`, and start there. */
      worktree?: string;
      /** A shell command to run there first. Its output goes to `onNotice`. */
      setup?: string;
    },
  ): Promise<Running>;
  /** Makes sure that the thread has a run, without attaching to it. */
  resume(thread: string, options?: Launch): Promise<Running>;
  /** Takes control away from whoever has it, and leaves it free. `stop` ends a writer that cannot be taken over. */
  takeover(
    thread: string,
    options?: Launch & { stop?: boolean; restricted?: boolean; key?: string },
  ): Promise<Running & { from: string | null }>;
  stop(thread: string, options?: Cancellable): Promise<{ status: "stopped" | "not_running"; thread: Thread }>;
  /** Resolves once the host has the prompt; with `wait`, once it is answered. One `key` is delivered once. */
  send(
    thread: string,
    text: string,
    options?: Cancellable & { wait?: boolean; key?: string },
  ): Promise<{ id: string; reply: string | null }>;
  /** Moves the thread to a host, or to a sandbox on it. Repeating it finishes a move that was interrupted. */
  move(
    thread: string,
    host: string,
    options?: Cancellable & {
      sandbox?: string;
      directory?: string;
      withWork?: boolean;
      worktree?: string;
      stop?: boolean;
    },
  ): Promise<{ status: "moved" | "finished" | "already_moved"; from: string; thread: Thread; remains: string[] }>;
  /** Moves the thread to its host's trash. `stop` ends its writer first. */
  remove(thread: string, options?: Cancellable & { stop?: boolean }): Promise<Thread>;
  restore(thread: string, options?: Cancellable): Promise<Thread>;
  /** Closes the links, which fails the calls that are under way. Runs go on. */
  close(): void;
}
