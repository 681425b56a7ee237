import type { Command } from "commander";
import { placeOf } from "../../core/names.js";
import { oneLine } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { enterRun } from "../interactive/run-session.js";
import {
  addLaunchOptions,
  addWorktreeOptions,
  type LaunchFlags,
  readLaunchOptions,
  type WorktreeFlags,
} from "../options/launch.js";

interface Flags extends LaunchFlags, WorktreeFlags {
  name?: string;
  dir?: string;
}

const EXAMPLES = `
The thread itself is not changed, and may be running. With --worktree the copy gets
the commits and the uncommitted changes of the thread's directory.

Examples:
  mooring fork 9c3b4aa5
  mooring fork 9c3b4aa5 --name other-way --worktree other-way --detach`;

export function define(command: Command): void {
  command
    .description("start a copy of a conversation under a new id")
    .argument("<thread>")
    .option("--name <name>", "call the copy this, wherever an id would do")
    .option("--dir <dir>", "use this instead of the thread's own directory");
  addLaunchOptions(addWorktreeOptions(command)).addHelpText("after", EXAMPLES).action(action(fork));
}

function fork(context: Context, name: string, flags: Flags): Promise<void> {
  const { api, out } = context;
  const { dir: directory, worktree, setup } = flags;
  const options = { ...readLaunchOptions(context, flags), name: flags.name, directory, worktree, setup };
  return enterRun(context, options, async () => {
    const running = await api.files.fork(name, options);
    const { thread } = running;
    if (!out.json) out.note(oneLine(`Started a fork of ${name} in ${thread.directory} on ${placeOf(thread)}.`));
    return running;
  });
}
