import type { Command } from "commander";
import { type Api, type ApiOptions, openApi } from "../api/api.js";
import { Output } from "./print/output.js";

interface GlobalOptions {
  json?: boolean;
  verbose?: boolean;
  sshConfig?: string;
  transport?: ApiOptions["transport"];
  connectTimeout?: number;
  passed?: string[];
}

export interface Context {
  api: Api;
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
    const { sshConfig, transport, connectTimeout } = options;
    const api = openApi(
      { sshConfig, transport, connectTimeoutMs: connectTimeout },
      {
        mayPrompt: Boolean(process.stdin.isTTY && process.stderr.isTTY),
        trace: (line) => out.trace(line),
        notify: (line) => out.note(line),
      },
    );
    try {
      process.exitCode = (await handler({ api, out, passed: options.passed ?? [] }, ...args)) ?? 0;
    } finally {
      api.close();
    }
  };
}
