import type { Command } from "commander";
import { makeBroker } from "../api/make-broker.js";
import type { Broker } from "../broker/broker.js";
import type { TransportChoice } from "../hosts/link.js";
import { Output } from "./print/output.js";

interface GlobalOptions {
  json?: boolean;
  verbose?: boolean;
  sshConfig?: string;
  transport?: TransportChoice;
  connectTimeout?: number;
  passed?: string[];
}

export interface Context {
  broker: Broker;
  out: Output;
  /** The words after `--`, for a command that passes them on. */
  passed: string[];
}

/** Wraps a command's handler: it gets a context and commander's arguments, and may return an exit status. */
export function action<Args extends unknown[]>(
  handler: (context: Context, ...args: Args) => Promise<number | undefined> | Promise<void>,
): (this: Command, ...args: Args) => Promise<void> {
  return async function (...args) {
    const options = this.optsWithGlobals<GlobalOptions>();
    const out = new Output(options.json ?? false, options.verbose ?? false);
    const broker = makeBroker({
      sshConfig: options.sshConfig,
      transport: options.transport,
      connectTimeoutMs: options.connectTimeout,
      interactive: Boolean(process.stdin.isTTY && process.stderr.isTTY),
      trace: (line) => out.trace(line),
      notify: (line) => out.note(line),
    });
    try {
      process.exitCode = (await handler({ broker, out, passed: options.passed ?? [] }, ...args)) ?? 0;
    } finally {
      broker.close();
    }
  };
}
