import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { action, type Context } from "../context.js";
import { addEnvOption } from "../options/sandbox.js";
import type { Output } from "../print/output.js";

export function define(command: Command): void {
  addEnvOption(command)
    .description("open a shell in an agent's directory, or run a command there")
    .argument("<thread>")
    .argument("[command...]", "after --")
    .addHelpText("after", "\nExamples:\n  mooring shell 9c3b4aa5\n  mooring shell vm1:9c3b4aa5 -- npm test")
    .action(action(shell));
}

async function shell({ api, out }: Context, thread: string, command: string[], { env }: { env?: string[] }) {
  refuseJson(out);
  const { runShell } = await import("../interactive/shell.js");
  return runShell((terminal) => api.work.shell(thread, { command, env, terminal }));
}

export function refuseJson(out: Output): void {
  if (out.json) throw new MooringError("bad_usage", "A shell prints no JSON.", "Leave --json out.");
}
