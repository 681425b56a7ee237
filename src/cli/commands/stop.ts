import type { Command } from "commander";
import { stopThread } from "../../broker/runs/stop.js";
import { resolveThread } from "../../broker/threads/resolve.js";
import { nameThread } from "../../core/names.js";
import type { Thread } from "../../core/thread.js";
import { action, type Context } from "../context.js";

export function define(command: Command): void {
  command
    .description("end a thread's run and what it left running; the conversation stays")
    .argument("<thread>")
    .addHelpText("after", "\nExample:\n  mooring stop 9c3b4aa5")
    .action(action(stop));
}

async function stop({ broker, out }: Context, name: string): Promise<void> {
  const located = await resolveThread(broker, name, { destructive: true });
  const stopped = await stopThread(broker, located);
  const thread: Thread = { ...located.thread, state: "saved", activity: null, run: null, reason: null };
  out.result({ status: stopped ? "stopped" : "not_running", thread }, () => "");
  if (!out.json) out.note(`${nameThread(thread)} ${stopped ? "is stopped" : "was not running"}.`);
}
