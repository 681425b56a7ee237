import type { Command } from "commander";
import { nameThread } from "../../core/names.js";
import type { Thread } from "../../core/thread.js";
import { action, type Context } from "../context.js";
import { reportThreads } from "../print/outcome.js";

export function define(command: Command): void {
  command
    .description("end threads' runs and what they left running; the conversations stay")
    .argument("<threads...>")
    .addHelpText("after", "\nExamples:\n  mooring stop 9c3b4aa5\n  mooring stop $(mooring ls --waiting -q)")
    .action(action(stop));
}

async function stop({ api, out }: Context, names: [string, ...string[]]): Promise<number> {
  const tell = (thread: Thread, status: string): void => {
    if (!out.json) out.note(`${nameThread(thread)} ${status === "stopped" ? "is stopped" : "was not running"}.`);
  };
  if (names.length === 1) {
    const { status, thread } = await api.runs.stop(names[0]);
    out.result({ status, thread }, () => "");
    tell(thread, status);
    return 0;
  }
  const { threads, errors } = await api.bulk.stop(names);
  for (const thread of threads) tell(thread, thread.status);
  return reportThreads(out, { threads }, threads.length, errors, () => "");
}
