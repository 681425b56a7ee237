import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import { action, type Context } from "../context.js";

const EXAMPLES = `
A name works wherever an id does, for every client of the thread's host.

Examples:
  mooring rename 9c3b4aa5 upload
  mooring rename upload --clear`;

export function define(command: Command): void {
  command
    .description("give a thread a name to use in place of its id")
    .argument("<thread>")
    .argument("[name]", "up to 64 letters, digits, _, . and -")
    .option("--clear", "take its name away")
    .addHelpText("after", EXAMPLES)
    .action(action(rename));
}

async function rename(
  { api, out }: Context,
  text: string,
  name: string | undefined,
  { clear = false }: { clear?: boolean },
): Promise<void> {
  if (clear !== (name === undefined)) throw new MooringError("bad_usage", "Give either a name or --clear.");
  const thread = await api.marks.rename(text, name ?? null);
  out.result({ thread }, () => "");
  const outcome = thread.name === null ? "has no name now" : `is now called ${thread.name}`;
  if (!out.json) out.note(`${nameThread({ ...thread, name: null })} ${outcome}.`);
}
