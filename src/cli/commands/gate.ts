import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { action, type Context } from "../context.js";

const EXAMPLES = `
The command runs in the thread's directory, with MOORING_THREAD set to its id.

Example:
  mooring gate 9c3b4aa5 -- sh -c 'claude -p --resume "$MOORING_THREAD" "Summarise the day"'`;

export function define(command: Command): void {
  command
    .description("run a command on a thread's host while holding its lease")
    .usage("[options] <thread> -- <command...>")
    .argument("<thread>")
    .option("--dir <dir>", "run here instead of in the thread's own directory")
    .option("--assume-stopped", "go ahead although Mooring cannot tell whether it has a writer")
    .addHelpText("after", EXAMPLES)
    .action(action(gate));
}

async function gate(
  { api, out, passed }: Context,
  name: string,
  flags: { dir?: string; assumeStopped?: boolean },
): Promise<number> {
  if (!passed[0]) throw new MooringError("bad_usage", "Name a command after --.");
  const options = { directory: flags.dir, assumeStopped: flags.assumeStopped };
  try {
    const { status, reason } = await api.runs.gate(name, passed, process, options);
    if (reason) out.note(`The command ended: ${reason}.`);
    // A command that was stopped has not succeeded, even if it said so on its way out.
    return reason ? status || 1 : (status ?? 1);
  } finally {
    process.stdin.destroy();
  }
}
