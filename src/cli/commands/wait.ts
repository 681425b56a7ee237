import { spawn } from "node:child_process";
import { once } from "node:events";
import { type Command, Option } from "commander";
import { parseDurationMs } from "../../core/duration.js";
import { MooringError } from "../../core/errors.js";
import { nameThread, typeThread } from "../../core/names.js";
import { oneLine } from "../../core/text.js";
import type { ThreadChange } from "../../core/thread.js";
import { action, type Context } from "../context.js";
import { toJson } from "../print/output.js";

interface Flags {
  follow?: boolean;
  all?: boolean;
  timeout?: number;
}

/** The longest that a timer can be set for, which is 24 days. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

const EXAMPLES = `
The command after -- runs for each event, with MOORING_EVENT (waiting, idle or ended), MOORING_MESSAGE,
MOORING_REF, MOORING_HOST and MOORING_TITLE set, and the event as JSON on its stdin.

Examples:
  mooring wait 9c3b4aa5 51d07e2c
  mooring wait 9c3b4aa5 51d07e2c --all --timeout 10m
  mooring wait --follow --json
  mooring wait --follow -- sh -c 'notify-send Mooring "$MOORING_MESSAGE"'`;

/** The changes that `wait` reports. */
const WORDING: Partial<Record<ThreadChange["event"], string>> = {
  waiting: "needs you",
  idle: "is idle",
  ended: "has ended",
};

export function define(command: Command): void {
  command
    .description("return when a thread needs a person, goes idle or ends")
    .usage("[options] [threads...] [-- command...]")
    .argument("[threads...]", "with --follow, default: every thread of every host")
    .option("-f, --follow", "print each such change, until interrupted")
    .addOption(new Option("--all", "wait for each of the threads, not only the first").conflicts("follow"))
    .option("--timeout <duration>", "give up after this long, with exit status 5", parseDurationMs)
    .addHelpText("after", EXAMPLES)
    .action(action(wait));
}

/** Commands run one at a time, in order. A slow one delays later commands, never the printing. */
async function wait(context: Context, names: string[], { follow, all, timeout }: Flags): Promise<void> {
  if (names.length === 0 && !follow) {
    throw new MooringError("bad_usage", "Which threads?", "Name some, or follow them all: mooring wait --follow");
  }
  if (timeout === 0 || (timeout ?? 0) > MAX_TIMEOUT_MS) {
    throw new MooringError("bad_usage", "--timeout must be longer than zero, and at most 24 days.");
  }
  const failed = new AbortController();
  const late = new MooringError("timed_out", "The wait timed out. No run was stopped.", "See them: mooring ls --live");
  const timer = timeout && setTimeout(() => failed.abort(late), timeout);
  const { threads } = context.api.with({ signal: failed.signal });
  let commands = Promise.resolve();
  const report = (event: ThreadChange): void => {
    if (!WORDING[event.event]) return;
    print(context, event);
    commands = commands.then(() => runCommand(context, event));
    commands.catch((error: unknown) => failed.abort(error));
  };
  try {
    if (follow) await threads.follow(names, report);
    else if (all) await threads.waitForAll(names, report);
    else report(await threads.wait(names));
  } finally {
    clearTimeout(timer);
    await commands;
  }
}

function print({ out }: Context, event: ThreadChange): void {
  const { thread } = event;
  const remark = thread.interrupted ? "  (interrupted)" : "";
  out.result(event, () => `${event.event.padEnd(7)}  ${typeThread(thread)}  ${nameThread(thread)}${remark}`);
}

/** Titles come from hosts, so they reach the command only as data, never as arguments. */
async function runCommand({ out, passed: [program, ...args] }: Context, event: ThreadChange): Promise<void> {
  if (program === undefined) return;
  const { thread } = event;
  const env = {
    ...process.env,
    MOORING_EVENT: event.event,
    MOORING_MESSAGE: oneLine(`${nameThread(thread)} ${thread.interrupted ? "was interrupted" : WORDING[event.event]}`),
    MOORING_REF: thread.ref,
    MOORING_HOST: thread.host,
    MOORING_TITLE: thread.title ?? "",
  };
  const child = spawn(program, args, { env, stdio: ["pipe", 2, 2] });
  child.stdin?.on("error", () => {}).end(`${toJson(event)}\n`);
  const [status, signal] = await once(child, "exit").catch((error: NodeJS.ErrnoException) => {
    throw new MooringError("bad_usage", `${program} cannot be run (${error.code}).`, "Check the command after --.");
  });
  if (status !== 0) out.warn(`${program} ended with ${signal ?? `status ${status}`}.`);
}
