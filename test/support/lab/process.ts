import { connect } from "node:net";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { eventually } from "./eventually.js";

export interface Command {
  argv: string[];
  uid: number;
  cwd: string;
  env: Record<string, string | undefined>;
  /** Rows and columns of a pty; without them the command gets pipes. */
  size?: [number, number];
}

export interface Result {
  /** 128 plus the signal's number if one ended the process. */
  status: number;
  stdout: string;
  stderr: string;
}

/** A command running in a machine, as the leader of its own session. */
export class LabProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Its pid inside the machine. */
  readonly pid: Promise<number>;
  readonly exited: Promise<Result>;
  /** Set once it has exited. */
  status: number | undefined;
  /** Whether it left its pty's settings as it found them. Set once it has exited. */
  ttyRestored: boolean | undefined;
  readonly #control: Writable;
  readonly #out: Buffer[] = [];
  readonly #err: Buffer[] = [];

  constructor(relay: string, command: Command) {
    // Writing to a process that has just ended is no failure of the test.
    const open = () => connect(relay).on("error", () => {});
    const [stdin, stdout, stderr, orders, events] = [open(), open(), open(), open(), open()];
    this.stdin = stdin.resume();
    this.stdout = stdout.on("data", (chunk) => this.#out.push(chunk));
    this.#control = orders.resume();
    stderr.on("data", (chunk) => this.#err.push(chunk));
    // With no word from the relay, the machine has lost power.
    let status = 137;
    this.pid = new Promise((resolve) => {
      createInterface({ input: events })
        .on("error", () => {})
        .on("line", (line) => {
          const event = JSON.parse(line);
          if (event.pid) resolve(event.pid);
          else ({ status, ttyRestored: this.ttyRestored } = event);
        });
    });
    const closed = [stdout, stderr, events].map((socket) => new Promise((resolve) => socket.once("close", resolve)));
    this.exited = Promise.all(closed).then(() => {
      this.status = status;
      return { status, stdout: this.output(), stderr: this.errors() };
    });
    this.order(command);
  }

  /** Its stdout so far. */
  output(): string {
    return this.bytes().toString();
  }

  bytes(): Buffer {
    return Buffer.concat(this.#out);
  }

  /** Its stderr so far. */
  errors(): string {
    return Buffer.concat(this.#err).toString();
  }

  /** Waits for text on stdout or stderr. */
  waitFor(wanted: string | RegExp, options?: { timeoutMs?: number }): Promise<string> {
    return waitForText(this, () => this.output() + this.errors(), wanted, options);
  }

  signal(signal: NodeJS.Signals): void {
    this.order({ signal });
  }

  /** Sends a line to guest/relay.py. */
  order(order: Command | { signal: string } | { size: [number, number] } | { hangUp: true }): void {
    this.#control.write(`${JSON.stringify(order)}\n`);
  }
}

/** Waits until `read` shows `wanted`, and gives what it showed. Fails at once if the process ends without it. */
export async function waitForText(
  process: LabProcess,
  read: () => string | Promise<string>,
  wanted: string | RegExp,
  options?: { timeoutMs?: number },
): Promise<string> {
  const { text, found } = await eventually(async () => {
    const ended = process.status !== undefined;
    const text = await read();
    const found = typeof wanted === "string" ? text.includes(wanted) : text.search(wanted) >= 0;
    if (!found && !ended) throw new Error(`Timed out waiting for ${wanted} in:\n${text}`);
    return { text, found };
  }, options);
  if (!found) throw new Error(`Exited with ${process.status} without showing ${wanted} in:\n${text}`);
  return text;
}
