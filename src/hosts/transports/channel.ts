import type { Readable, Writable } from "node:stream";
import type { MooringError } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";

/** The start command, running on a host. Making one is all that a transport does. */
export interface Channel {
  input: Writable;
  output: Readable;
  /** Resolves after the last output. */
  ended: Promise<Ending>;
  /** Ends the command's input and lets go of it, without waiting. */
  close(): void;
  /** Drops the connection, which may be dead. */
  abort(): void;
}

export interface Ending {
  /** The last lines on the command's stderr. */
  errors: string;
  /** Set when the connection failed, rather than the command. */
  failure?: MooringError;
}

/** The end of some output, kept to explain a failure. */
export class Tail {
  text = "";

  add(chunk: Buffer | string): void {
    this.text = (this.text + chunk).slice(-8000);
  }

  /** The last two lines, as one that is safe to print. */
  lastLines(): string {
    return this.text.split("\n").map(oneLine).filter(Boolean).slice(-2).join("; ").slice(-400);
  }
}
