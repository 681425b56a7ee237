import type { Command } from "commander";
import type { LoggedEvent } from "../../api/types.js";
import { localTime } from "../../core/local-time.js";
import { action, type Context } from "../context.js";
import { describeUnsaved } from "../print/ended-run.js";
import { type Column, renderTable } from "../print/table.js";

const COLUMNS: Column<LoggedEvent>[] = [
  { heading: "TIME", cell: ({ at }) => `${localTime(Date.parse(at))}:${at.slice(17, 19)}` },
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

async function log({ api, out }: Context, name: string): Promise<void> {
  const history = await api.threads.log(name);
  out.result(history, () => (history.events.length ? renderTable(COLUMNS, history.events) : ""));
  if (!out.json && "exit" in history) out.note(describeUnsaved(history, true));
  if (!out.json && history.events.length === 0) out.note("Mooring has done nothing to this thread yet.");
}
