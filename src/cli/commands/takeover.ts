import type { Command } from "commander";
import { action, type Context } from "../context.js";
import { enterRun } from "../interactive/run-session.js";
import { addLaunchOptions, type LaunchFlags, readLaunchOptions } from "../options/launch.js";

interface Flags extends LaunchFlags {
  dir?: string;
  stop?: boolean;
  restricted?: boolean;
  assumeStopped?: boolean;
  key?: string;
}

const EXAMPLES = `
Examples:
  mooring takeover 9c3b4aa5
  mooring takeover 9c3b4aa5 --stop       end a harness that was started by hand, then resume
  mooring takeover 9c3b4aa5 --detach     take control away and leave it free`;

export function define(command: Command): void {
  command
    .description("take control of a thread from another client")
    .argument("<thread>")
    .option("--stop", "first end a writer that cannot be taken over")
    .option("--restricted", "relaunch the harness with only its read-only tools")
    .option("--key <key>", "repeating a takeover with the same key changes nothing")
    .option("--dir <dir>", "if it has to be launched, run here instead of in its own directory")
    .option("--assume-stopped", "go ahead although Mooring cannot tell whether it has a writer");
  addLaunchOptions(command).addHelpText("after", EXAMPLES).action(action(takeover));
}

async function takeover(context: Context, name: string, flags: Flags): Promise<void> {
  const { api } = context;
  const { stop, restricted, assumeStopped, key, dir } = flags;
  const options = { ...readLaunchOptions(context, flags), stop, restricted, assumeStopped, key, directory: dir };
  await enterRun(context, options, () => api.runs.takeOver(name, options));
}
