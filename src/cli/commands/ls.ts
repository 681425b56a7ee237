import type { Command } from "commander";
import { action, type Context } from "../context.js";
import { addListOptions, type ListFlags, readListOptions } from "../options/list.js";
import { reportHosts } from "../print/outcome.js";
import { renderThreads, STATE_COLUMNS } from "../print/thread-table.js";

export function define(command: Command): void {
  addListOptions(
    command
      .description("list saved and running threads, newest first")
      .argument("[hosts...]", "default: the added hosts and local"),
  )
    .addHelpText(
      "after",
      "\nExamples:\n  mooring ls\n  mooring ls vm1 --harness codex --since 7d\n  mooring ls --live --json",
    )
    .action(action(list));
}

export async function list(context: Context, hosts: string[], flags: ListFlags): Promise<number> {
  const { api, out } = context;
  const options = await readListOptions(context, hosts, flags);
  const { errors, ...listing } = await api.threads.list(options);
  const status = reportHosts(out, listing, errors, () => renderThreads(listing.threads, STATE_COLUMNS));
  if (out.json) return status;
  for (const warning of listing.warnings) out.warn(warning);
  if (listing.threads.length === 0 && status === 0) out.note(explainEmpty(flags));
  if (hosts.length === 0 && listing.hosts.length === 1)
    out.note("Only this machine is listed. Add another: mooring host add HOST");
  return status;
}

function explainEmpty({ cached, harness, live, dir, since }: ListFlags): string {
  if (harness || live || dir || since !== undefined) return "No thread matches.";
  return cached ? "Nothing is cached. Ask the hosts: mooring ls" : "No threads found. Start one: mooring new claude";
}
