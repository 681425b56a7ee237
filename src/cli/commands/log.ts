import type { Command } from "commander";
import { readLog, type ThreadEvent } from "../../broker/log.js";
import { action, type Context } from "../context.js";
import { type Column, renderTable } from "../table.js";

const COLUMNS: Column<ThreadEvent>[] = [
  { heading: "TIME", cell: ({ at }) => localTime(at) },
  { heading: "EVENT", cell: (event) => event.action },
  { heading: "CLIENT", cell: ({ client }) => client, minWidth: 12 },
  { heading: "DETAIL", cell: ({ detail }) => detail, minWidth: 12 },
];

export function define(command: Command): void {
  command
    .description("show who did what to a thread, and when")
    .argument("<thread>")
    .addHelpText("after", "\nExample:\n  mooring log 9c3b4aa5")
    .action(action(log));
}

async function log({ broker, out }: Context, name: string): Promise<void> {
  const history = await readLog(broker, name);
  out.result(history, () => (history.events.length ? renderTable(COLUMNS, history.events) : ""));
  if (!out.json && history.events.length === 0) out.note("Mooring has done nothing to this thread yet.");
}

function localTime(at: string): string {
  const time = new Date(at);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}
