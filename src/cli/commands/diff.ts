import { Readable } from "node:stream";
import type { Command } from "commander";
import { usesColour } from "../../terminal/tty.js";
import { action, type Context } from "../context.js";
import { renderDiff } from "../print/diff.js";
import type { Output } from "../print/output.js";
import { printAll } from "../print/pager.js";

export interface DiffFlags {
  stat?: boolean;
  pager: boolean;
}

export function define(command: Command): void {
  addDiffOptions(command)
    .description("show what has changed in an agent's checkout since its work began")
    .argument("<thread>")
    .addHelpText("after", "\nExamples:\n  mooring diff 9c3b4aa5\n  mooring diff vm1:9c3b4aa5 --stat")
    .action(action(diff));
}

export function addDiffOptions(command: Command): Command {
  return command.option("--stat", "list the files only").option("--no-pager", "print straight to the terminal");
}

async function diff({ api, out }: Context, thread: string, flags: DiffFlags): Promise<void> {
  await printDiff(out, await api.work.diff(thread, flags.stat ?? false), flags);
}

export async function printDiff(out: Output, result: { diff: string }, { pager }: DiffFlags): Promise<void> {
  if (out.json) return out.result(result, () => "");
  if (!result.diff) return out.note("Nothing has changed.");
  await printAll(Readable.from(renderDiff(result.diff, usesColour(process.stdout))), pager && process.stdout.isTTY);
}
