import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { canPick } from "../../terminal/tty.js";
import { action, type Context } from "../context.js";
import { enterRun } from "../interactive/run-session.js";
import { addLaunchOptions, type LaunchFlags, readLaunchOptions } from "../options/launch.js";

interface Flags extends LaunchFlags {
  dir?: string;
  harness?: string;
  assumeStopped?: boolean;
}

const EXAMPLES = `
Ctrl-\\ detaches and leaves the agent running.

Examples:
  mooring resume 9c3b4aa5
  mooring resume vm1:9c3b4aa5 --detach --idle 30m`;

export function define(command: Command): void {
  command
    .description("attach to a thread's run, starting one if it has none")
    .argument("[thread]", "default: choose in the picker")
    .option("--dir <dir>", "run here instead of in the thread's own directory")
    .option("--harness <harness>", "open any HOST:ID of a harness that has no store, such as railway")
    .option("--assume-stopped", "go ahead although Mooring cannot tell whether it has a writer");
  addLaunchOptions(command).addHelpText("after", EXAMPLES).action(action(resume));
}

async function resume(context: Context, name: string | undefined, flags: Flags): Promise<number | undefined> {
  const { api, out } = context;
  if (name === undefined && (out.json || !canPick())) {
    throw new MooringError("bad_usage", "Which thread? The picker needs a terminal.", "See them all: mooring ls");
  }
  const options = { ...readLaunchOptions(context, flags), directory: flags.dir, assumeStopped: flags.assumeStopped };
  const enter = (chosen: string): Promise<void> =>
    enterRun(context, options, () =>
      flags.harness ? api.runs.resumeById(flags.harness, chosen, options) : api.runs.resume(chosen, options),
    );
  if (name === undefined) return (await import("../interactive/pick.js")).pick(context, enter);
  await enter(name);
}
