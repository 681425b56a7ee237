import type { Duplex } from "node:stream";
import type { ZodType } from "zod";

export type TransportChoice = "auto" | "ssh2" | "openssh";

/** Whoever wants something of a host. */
export interface Caller {
  signal?: AbortSignal;
  /** Whether a login may prompt on the terminal. When false, such a host fails with `needs_login`. */
  mayPrompt: boolean;
  /** Receives what the user must see whatever the verbosity, such as a warning or a server's banner. */
  notify(line: string): void;
  /** Receives what `--verbose` prints. */
  trace(line: string): void;
}

export interface LinkOptions extends Caller {
  sshConfig: string | undefined;
  transport: TransportChoice;
  /** A prefix that runs a program on the host, in place of SSH. */
  command?: string[];
  /** How long a host may take to answer at all. Time spent waiting for a person does not count. */
  connectTimeoutMs: number;
}

/** Logs in to a host. The caller's signal cancels the login, and has no effect on an open link. */
export type OpenLink = (host: string, caller: Caller) => Promise<Link>;

export interface CallOptions {
  signal?: AbortSignal;
  /** Gives up with `unreachable` when the reply takes longer. Without it only a silent link ends the wait. */
  timeoutMs?: number;
}

/**
 * One login and one helper process on a host. `Helper` gives its requests their types.
 * A refusal by the helper is thrown as a `MooringError` with its code; a lost or silent link as `unreachable`.
 */
export interface Link {
  readonly host: string;
  call<T>(method: string, params: object, reply: ZodType<T> | Promise<ZodType<T>>, options?: CallOptions): Promise<T>;
  /** Calls a method that answers with a byte stream as well. The stream has its own flow control and half-closes. */
  open<T>(
    method: string,
    params: object,
    reply: ZodType<T> | Promise<ZodType<T>>,
    options?: CallOptions,
  ): Promise<{ reply: T; stream: Duplex }>;
  /** Resolves when the helper runs, or the link has ended. Calls need not wait for it. */
  readonly ready: Promise<void>;
  /** False once the link has ended, for whatever reason. */
  readonly isOpen: boolean;
  close(): void;
}
