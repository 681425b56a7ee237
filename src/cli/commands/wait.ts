import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { nameThread, typeThread } from "../../core/names.js";
import { oneLine } from "../../core/text.js";
import type { ThreadChange } from "../../core/thread.js";
import { action, type Context } from "../context.js";
import { toJson } from "../print/output.js";

const EXAMPLES = `
The command after -- runs for each event, with MOORING_EVENT (waiting, idle or ended), MOORING_MESSAGE,
MOORING_REF, MOORING_HOST and MOORING_TITLE set, and the event as JSON on its stdin.

Examples:
  mooring wait 9c3b4aa5 51d07e2c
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
    .addHelpText("after", EXAMPLES)
    .action(action(wait));
}

async function wait(context: Context, names: string[], flags: { follow?: boolean }): Promise<void> {
  const { api } = context;
  if (names.length === 0 && !flags.follow) {
    throw new MooringError("bad_usage", "Which threads?", "Name some, or follow them all: mooring wait --follow");
  }

  if (flags.follow) return follow(context, names);
  const event = await api.threads.wait(names);
  print(context, event);
  await runCommand(context, event);
}

/** Commands run one at a time, in order. A slow one delays later commands, never the printing. */
async function follow(context: Context, names: string[]): Promise<void> {
  const failed = new AbortController();
  let commands = Promise.resolve();
  await context.api.with({ signal: failed.signal }).threads.follow(names, (event) => {
    if (!WORDING[event.event]) return;
    print(context, event);
    commands = commands.then(() => runCommand(context, event));
    commands.catch((error: unknown) => failed.abort(error));
  });
}

function print({ out }: Context, event: ThreadChange): void {
  out.result(event, () => `${event.event.padEnd(7)}  ${typeThread(event.thread)}  ${nameThread(event.thread)}`);
}

/** Titles come from hosts, so they reach the command only as data, never as arguments. */
async function runCommand({ out, passed: [program, ...args] }: Context, event: ThreadChange): Promise<void> {
  if (program === undefined) return;
  const { thread } = event;
  const env = {
    ...process.env,
    MOORING_EVENT: event.event,
    MOORING_MESSAGE: oneLine(`${nameThread(thread)} ${WORDING[event.event]}`),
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
