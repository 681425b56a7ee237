import type { Command } from "commander";
import { nameThread } from "../../core/names.js";
import { action, type Context } from "../context.js";

export function define(command: Command): void {
  command
    .description("end a thread's run and what it left running; the conversation stays")
    .argument("<thread>")
    .addHelpText("after", "\nExample:\n  mooring stop 9c3b4aa5")
    .action(action(stop));
}

async function stop({ api, out }: Context, name: string): Promise<void> {
  const { status, thread } = await api.runs.stop(name);
  out.result({ status, thread }, () => "");
  if (!out.json) out.note(`${nameThread(thread)} ${status === "stopped" ? "is stopped" : "was not running"}.`);
}
