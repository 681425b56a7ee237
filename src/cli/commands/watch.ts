import type { Command } from "commander";
import { SILENT } from "../../api/api.js";
import { MooringError } from "../../core/errors.js";
import { shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { reportEnding } from "../interactive/run-session.js";

const MARK_WAIT_MS = 1000;

export function define(command: Command): void {
  command
    .description("look on at a run without being able to type")
    .argument("<thread>")
    .addHelpText("after", "\nq, Ctrl-C or Ctrl-\\ leaves.\n\nExample:\n  mooring watch 9c3b4aa5")
    .action(action(watchThread));
}

export async function watchThread(context: Context, name: string): Promise<void> {
  const { api, out } = context;
  if (!process.stdout.isTTY || out.json) {
    throw new MooringError(
      "bad_usage",
      "Watching needs a terminal, and prints no JSON.",
      `The screen as text: mooring peek ${shellWord(name)}`,
    );
  }
  const [{ thread, attachment }, { runInTerminal }] = await Promise.all([
    api.runs.watch(name),
    import("../../terminal/session/session.js"),
  ]);
  const ending = await runInTerminal(attachment);
  // Afterwards, so that it covers the turns that finished meanwhile. A lost link must not hold the terminal up.
  await api
    .with({ ...SILENT, signal: AbortSignal.timeout(MARK_WAIT_MS) })
    .marks.markRead({ ...thread, id: attachment.threadId ?? thread.id })
    .catch(() => {});
  if (ending.kind !== "detached") reportEnding(context, thread, ending);
}
