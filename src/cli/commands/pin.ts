import type { Command } from "commander";
import { nameThread } from "../../core/names.js";
import { action, type Context } from "../context.js";
import { reportThreads } from "../print/outcome.js";

const EXAMPLES = `
A pinned thread is spared by rm --older-than. If its harness clears it away,
Mooring's copy of it turns up in the trash.

Examples:
  mooring pin upload 9c3b4aa5
  mooring pin upload --off`;

export function define(command: Command): void {
  command
    .description("list threads first, and keep them from being cleared away")
    .argument("<threads...>")
    .option("--off", "take their pins away")
    .addHelpText("after", EXAMPLES)
    .action(action(pin));
}

async function pin({ api, out }: Context, names: string[], { off = false }: { off?: boolean }): Promise<number> {
  const { threads, errors } = await api.marks.pin(names, !off);
  if (!out.json) for (const thread of threads) out.note(`${nameThread(thread)} is ${off ? "not " : ""}pinned.`);
  return reportThreads(out, { threads }, threads.length, errors, () => "");
}
