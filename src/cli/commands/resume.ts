import { type Command, Option } from "commander";
import { MooringError } from "../../core/errors.js";
import { nameThread, typeThread } from "../../core/names.js";
import { canPick } from "../../terminal/tty.js";
import { action, type Context } from "../context.js";
import { enterRun } from "../interactive/run-session.js";
import { addLaunchOptions, type LaunchFlags, readLaunchOptions } from "../options/launch.js";
import { reportThreads } from "../print/outcome.js";

interface Flags extends LaunchFlags {
  dir?: string;
  harness?: string;
  assumeStopped?: boolean;
  interrupted?: boolean;
  next?: boolean;
  host?: string;
}

const EXAMPLES = `
Ctrl-\\ detaches and leaves the agent running.

Examples:
  mooring resume 9c3b4aa5
  mooring resume vm1:9c3b4aa5 --detach --idle 30m
  mooring resume --next
  mooring resume --interrupted --host vm1`;

export function define(command: Command): void {
  command
    .description("attach to a thread's run, starting one if it has none")
    .argument("[thread]", "default: choose in the picker")
    .option("--dir <dir>", "run here instead of in the thread's own directory")
    .option("--harness <harness>", "open any HOST:ID of a harness that has no store, such as railway")
    .option("--assume-stopped", "go ahead although Mooring cannot tell whether it has a writer")
    .addOption(
      new Option("--interrupted", "restart every interrupted run, detached, with the options that it had").conflicts([
        "dir",
        "harness",
        "assumeStopped",
        "persist",
        "idle",
      ]),
    )
    .addOption(
      new Option("--next", "the agent that has waited longest for a person").conflicts(["interrupted", "harness"]),
    )
    .option("--host <host>", "with --interrupted, only on this host");
  addLaunchOptions(command).addHelpText("after", EXAMPLES).action(action(resume));
}

async function resume(
  context: Context,
  name: string | undefined,
  flags: Flags,
  command: Command,
): Promise<number | undefined> {
  const { api, out } = context;
  if (flags.interrupted) return restartInterrupted(context, name, flags);
  if (flags.host !== undefined) {
    throw new MooringError("bad_usage", "--host goes with --interrupted.", "Name a thread's host as HOST:ID.");
  }
  if (flags.next && name !== undefined) throw new MooringError("bad_usage", "--next takes no thread.");
  if (name === undefined && !flags.next && (out.json || !canPick())) {
    throw new MooringError("bad_usage", "Which thread? The picker needs a terminal.", "See them all: mooring ls");
  }
  const options = { ...readLaunchOptions(context, flags), directory: flags.dir, assumeStopped: flags.assumeStopped };
  const enter = (chosen: string): Promise<void> =>
    enterRun(context, options, () =>
      flags.harness ? api.runs.resumeById(flags.harness, chosen, options) : api.runs.resume(chosen, options),
    );
  if (name === undefined && !flags.next) {
    const { pick } = await import("../interactive/pick.js");
    return pick(context, { once: command.optsWithGlobals().isBare ? undefined : enter });
  }
  await enter(name ?? (await api.live.nextWaiting()).ref);
}

async function restartInterrupted(
  { api, out, passed }: Context,
  name: string | undefined,
  flags: Flags,
): Promise<number> {
  if (name !== undefined || passed.length > 0) {
    throw new MooringError("bad_usage", "--interrupted takes no thread, and no arguments for the harness.");
  }
  const { errors, ...document } = await api.runs.resumeInterrupted(flags);
  const { threads, wereUnattended } = document;
  if (!out.json && threads.length + errors.length === 0) out.note("No run is interrupted.");
  const remark = flags.unattended ? "  (unattended)" : "  (was unattended)";
  const lines = threads.map(
    (thread) =>
      `started  ${typeThread(thread)}  ${nameThread(thread)}${wereUnattended.includes(thread.ref) ? remark : ""}`,
  );
  return reportThreads(out, document, threads.length, errors, () => lines.join("\n"));
}
