import type { Command } from "commander";
import { watch } from "../../broker/runs/attach.js";
import { resolveThread } from "../../broker/threads/resolve.js";
import { MooringError } from "../../core/errors.js";
import { shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { reportEnding } from "../interactive/run-session.js";

export function define(command: Command): void {
  command
    .description("look on at a run without being able to type")
    .argument("<thread>")
    .addHelpText("after", "\nq, Ctrl-C or Ctrl-\\ leaves.\n\nExample:\n  mooring watch 9c3b4aa5")
    .action(action(watchThread));
}

export async function watchThread(context: Context, name: string): Promise<void> {
  const { broker, out } = context;
  if (!process.stdout.isTTY || out.json) {
    throw new MooringError(
      "bad_usage",
      "Watching needs a terminal, and prints no JSON.",
      `The screen as text: mooring peek ${shellWord(name)}`,
    );
  }
  const [located, { runInTerminal }] = await Promise.all([
    resolveThread(broker, name),
    import("../../terminal/session/session.js"),
  ]);
  const ending = await runInTerminal(await watch(broker, located));
  if (ending.kind !== "detached") reportEnding(context, located.thread, ending);
}
