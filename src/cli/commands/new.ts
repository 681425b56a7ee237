import type { Command } from "commander";
import { action, type Context } from "../context.js";
import { enterRun } from "../interactive/run-session.js";
import { addLaunchOptions, type LaunchFlags, readLaunchOptions } from "../options/launch.js";
import { addSandboxOptions, readSandboxChoice, type SandboxFlags } from "../options/sandbox.js";

interface Flags extends LaunchFlags, SandboxFlags {
  sandbox?: string;
  host: string;
  dir?: string;
  prompt?: string;
}

const EXAMPLES = `
Examples:
  mooring new claude --host vm1 --dir app
  mooring new codex --host vm1 --prompt "Fix the flaky upload test" --detach
  mooring new claude --host vm1 --sandbox api --from . --env ANTHROPIC_API_KEY --unattended
  mooring new claude --host vm1 -- --model opus`;

export function define(command: Command): void {
  command
    .description("start a harness on a new thread")
    .argument("[harness]", "default: the host's harness in config.toml")
    .option("--host <host>", "where to run", "local")
    .option("--dir <dir>", "the directory on the host")
    .option("--sandbox <name>", "run in this container on the host, made if need be")
    .option("--prompt <text>", "the first prompt");
  addSandboxOptions(addLaunchOptions(command)).addHelpText("after", EXAMPLES).action(action(start));
}

async function start(context: Context, harness: string | undefined, flags: Flags): Promise<void> {
  const options = {
    ...readSandboxChoice(flags),
    ...readLaunchOptions(context, flags),
    harness,
    host: flags.host,
    directory: flags.dir,
    prompt: flags.prompt,
  };
  await enterRun(context, options, () => context.api.runs.start(options));
}
