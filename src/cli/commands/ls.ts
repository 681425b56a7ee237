import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { addListOptions, type ListFlags, readListOptions } from "../options/list.js";
import { reportHosts } from "../print/outcome.js";
import { renderListing } from "../print/thread-table.js";

interface Flags extends ListFlags {
  quiet?: boolean;
}

const EXAMPLES = `
Examples:
  mooring ls
  mooring ls vm1 --harness codex --since 7d
  mooring ls --waiting --json
  mooring stop $(mooring ls --live -q)`;

/** For a note under the table, and a shell's prompt. */
const SPARE_LINES = 3;

export function define(command: Command): void {
  addListOptions(
    command
      .description("list saved and running threads, the pinned and then the newest first")
      .argument("[hosts...]", "default: the added hosts and local"),
  )
    .option("-q, --quiet", "print only each thread's ref, one a line")
    .addHelpText("after", EXAMPLES)
    .action(action(list));
}

export async function list(context: Context, hosts: string[], { quiet, ...flags }: Flags): Promise<number> {
  const { api, out } = context;
  if (quiet && out.json) throw new MooringError("bad_usage", "Choose one of --json and --quiet.");
  const options = await readListOptions(context, hosts, flags);
  const { errors, ...listing } = await api.threads.list(options);
  const notes = [...listing.warnings, ...errors.flatMap(({ message, hint }) => [message, hint ?? ""])];
  const status = reportHosts(out, listing, errors, () =>
    quiet
      ? listing.threads.map(({ ref }) => oneLine(ref)).join("\n")
      : renderListing(listing.threads, roomBeside(notes)),
  );
  if (out.json) return status;
  for (const warning of listing.warnings) out.warn(warning);
  if (quiet) return status;
  if (listing.threads.length === 0 && status === 0) out.note(explainEmpty(flags));
  if (hosts.length === 0 && listing.hosts.length === 1)
    out.note("Only this machine is listed. Add another: mooring host add HOST");
  return status;
}

/** How many lines of the window stay in view once these notes have followed them. */
function roomBeside(notes: string[]): number {
  const { isTTY, rows, columns } = process.stdout;
  if (!isTTY || !rows || !columns) return Number.POSITIVE_INFINITY;
  return notes.reduce((room, note) => room - Math.floor(note.length / columns) - 1, rows - SPARE_LINES);
}

function explainEmpty({ cached, harness, live, waiting, dir, since }: ListFlags): string {
  if (waiting && !(harness || dir || since)) return "No agent is waiting.";
  if (waiting || harness || live || dir || since !== undefined) return "No thread matches.";
  return cached ? "Nothing is cached. Ask the hosts: mooring ls" : "No threads found. Start one: mooring new claude";
}
