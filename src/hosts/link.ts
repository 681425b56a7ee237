import type { Duplex } from "node:stream";
import type { ZodType } from "zod";

export type TransportChoice = "auto" | "ssh2" | "openssh";

export interface LinkOptions {
  sshConfig: string | undefined;
  transport: TransportChoice;
  /** How long a host may take to answer at all. Time spent waiting for a person does not count. */
  connectTimeoutMs: number;
  /** Whether a login may prompt on the terminal. When false, such a host fails with `needs_login`. */
  interactive: boolean;
  /** Receives what `--verbose` prints. */
  trace(line: string): void;
  /** Receives what the user must see whatever the verbosity, such as a server's banner. */
  notify(line: string): void;
  signal?: AbortSignal;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Gives up with `unreachable` when the reply takes longer. Without it only a silent link ends the wait. */
  timeoutMs?: number;
}

/**
 * One login and one helper process on a host. A method `a.b` is the function `b` of the helper's module `ops/a.py`.
 * A refusal by the helper is thrown as a `MooringError` with its code; a lost or silent link as `unreachable`.
 */
export interface Link {
  readonly host: string;
  call<T>(method: string, params: object, reply: ZodType<T>, options?: CallOptions): Promise<T>;
  /** Calls a method that answers with a byte stream as well. The stream has its own flow control and half-closes. */
  open<T>(
    method: string,
    params: object,
    reply: ZodType<T> | Promise<ZodType<T>>,
    options?: CallOptions,
  ): Promise<{ reply: T; stream: Duplex }>;
  /** Resolves when the helper runs, or the link has ended. Calls need not wait for it. */
  readonly ready: Promise<void>;
  /** Resolves when the link has ended, for whatever reason. */
  readonly closed: Promise<void>;
  close(): void;
}
