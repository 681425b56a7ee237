import type { Writable } from "node:stream";
import type { WindowSize } from "../core/attachment.js";
import { MooringError } from "../core/errors.js";
import { Refusal, type Remedy } from "../core/remedies.js";
import { readShipped } from "./shipped.js";

const MAX_COMPLAINT = 2000;

/** A command that has been started. */
export interface Process {
  input: Writable;
  /** With a terminal, all of it is `stdout`. */
  output: AsyncIterable<{ source: "stdout" | "stderr"; bytes: Buffer }>;
  resize(size: WindowSize): Promise<void>;
  /** To be asked once the output has ended. */
  status(): Promise<number>;
  /** Lets go of it, whether or not it has ended. */
  close(): void;
}

/**
 * A directory on a host, in a sandbox or on this machine, in which git and the scripts of `docker/work/` can run.
 * Whatever they print there is untrusted.
 */
export interface Workspace {
  /** Where it is, for a sentence. */
  readonly label: string;
  /** What to do when git fails there. */
  remedies(status: number): Remedy[];
  /** Another directory of the same place, by its path from this one. */
  at(path: string): Workspace;
  start(argv: string[], options: { env: Record<string, string>; hasInput: boolean }): Promise<Process>;
}

export interface RunOptions {
  /** Its failure is thrown in preference to the command's own, which it will have caused. */
  input?: AsyncIterable<Buffer> | Iterable<Buffer | string>;
  /** None may be secret. */
  env?: Record<string, string>;
}

export class CommandFailure extends Refusal {
  constructor(
    readonly workspace: Workspace,
    readonly status: number,
    readonly complaint: string,
  ) {
    super("failed", `git failed in ${workspace.label}: ${complaint}`, ...workspace.remedies(status));
  }
}

/** Yields what a script of `docker/work/` prints, and throws a `CommandFailure` if it fails. */
export function runScript(
  workspace: Workspace,
  script: string,
  args: string[],
  options?: RunOptions,
): AsyncGenerator<Buffer> {
  return runCommand(workspace, ["sh", "-c", readShipped(`work/${script}`), script, ...args], options);
}

/** The command starts at the first read, and is let go of when the reader leaves. */
export async function* runCommand(
  workspace: Workspace,
  argv: string[],
  { input, env = {} }: RunOptions = {},
): AsyncGenerator<Buffer> {
  const child = await workspace.start(argv, { env, hasInput: input !== undefined });
  let inputFailure: unknown;
  if (input) {
    feed(input, child.input)
      .catch((error) => {
        inputFailure = error;
      })
      .finally(() => child.input.end());
  }
  try {
    let complaint = "";
    for await (const { source, bytes } of child.output) {
      if (source === "stdout") yield bytes;
      else complaint = (complaint + bytes).slice(-MAX_COMPLAINT);
    }
    const status = await child.status();
    if (inputFailure) throw inputFailure;
    if (status !== 0) throw new CommandFailure(workspace, status, complaint.trim());
  } finally {
    child.close();
  }
}

/** Stops when the command reads no more. Its status then says why. */
async function feed(input: NonNullable<RunOptions["input"]>, sink: Writable): Promise<void> {
  sink.on("error", () => {});
  for await (const chunk of input) {
    if (await new Promise((resolve) => sink.write(chunk, resolve))) return;
  }
}

/** All of an output as text, or `tooLarge` thrown. */
export async function readText(
  output: AsyncIterable<Buffer>,
  maxBytes = 32 << 20,
  tooLarge: () => Error = () => new MooringError("too_large", `git printed more than ${maxBytes >> 20} MiB.`),
): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of output) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
  }
  return Buffer.concat(chunks).toString();
}
