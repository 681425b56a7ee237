import type { Command } from "commander";
import { peek } from "../../broker/runs/attach.js";
import { resolveThread } from "../../broker/threads/resolve.js";
import { action, type Context } from "../context.js";

export function define(command: Command): void {
  command
    .description("print a run's current screen as text")
    .argument("<thread>")
    .addHelpText("after", "\nExamples:\n  mooring peek 9c3b4aa5\n  mooring peek 9c3b4aa5 | tail -5")
    .action(action(peekThread));
}

async function peekThread({ broker, out }: Context, name: string): Promise<void> {
  const [located, { screenText }] = await Promise.all([
    resolveThread(broker, name),
    import("../../terminal/screen/text.js"),
  ]);
  const replay = await peek(broker, located);
  const { rows = null, cols = null } = replay.segments.at(-1) ?? {};
  const screen = await screenText(replay);
  out.result({ thread: located.thread, screen, rows, cols, partial: replay.partial }, () => screen);
}
