import type { Command } from "commander";
import { action, type Context } from "../context.js";

export function define(command: Command): void {
  command
    .description("print a run's current screen as text")
    .argument("<thread>")
    .addHelpText("after", "\nExamples:\n  mooring peek 9c3b4aa5\n  mooring peek 9c3b4aa5 | tail -5")
    .action(action(peekThread));
}

async function peekThread({ api, out }: Context, name: string): Promise<void> {
  const [{ thread, replay }, { screenText }] = await Promise.all([
    api.runs.peek(name),
    import("../../terminal/screen/text.js"),
  ]);

  const { rows = null, cols = null } = replay.segments.at(-1) ?? {};
  const screen = await screenText(replay);
  out.result({ thread, screen, rows, cols, partial: replay.partial }, () => screen);
}
