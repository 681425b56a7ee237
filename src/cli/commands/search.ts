import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { canPick } from "../../terminal/tty.js";
import { action, type Context } from "../context.js";
import { addListOptions, hostsOption, type ListFlags, readListOptions } from "../options/list.js";
import { renderFound } from "../print/found.js";
import { reportHosts } from "../print/outcome.js";
import { withIndexProgress } from "../print/progress.js";

const SHOWN_BY_DEFAULT = 20;
const PICKED_BY_DEFAULT = 200;

export function define(command: Command): void {
  command
    .description("search titles, prompts and replies on every host, best match first")
    .argument("<words...>", "a thread must hold them all; put -- before one that starts with a dash")
    .addOption(hostsOption())
    .option("--tools", "also search the commands that agents ran and the files that they touched")
    .option("--pick", "open the results in the picker");
  addListOptions(command)
    .addHelpText(
      "after",
      `\nExamples:\n  mooring search flaky upload --pick\n  mooring search '"connection reset"' --since 30d\n  mooring search src/db/pool.ts --host vm1 --cached\n  mooring search --tools terraform apply`,
    )
    .action(action(search));
}

async function search(
  context: Context,
  words: string[],
  flags: ListFlags & { host?: string[]; tools?: boolean; pick?: boolean },
): Promise<number | undefined> {
  const { api, out } = context;
  if (flags.pick && (out.json || !canPick())) {
    throw new MooringError("bad_usage", "The picker needs a terminal, and prints no JSON.", "Leave --pick out.");
  }
  const options = await readListOptions(context, flags.host ?? [], flags);
  const limit = flags.limit ?? (out.json ? undefined : flags.pick ? PICKED_BY_DEFAULT : SHOWN_BY_DEFAULT);
  const { threads, total, hosts, warnings, errors } = await withIndexProgress((onProgress) =>
    api.threads.search(words.join(" "), { ...options, limit, tools: flags.tools, onProgress }),
  );
  if (flags.pick && total > 0) {
    const { pick } = await import("../interactive/pick.js");
    const again = { ...options, limit, tools: flags.tools };
    return pick(context, { search: { words: words.join(" "), found: threads, options: again } });
  }
  const document = { threads, total, hosts, warnings };
  const status = reportHosts(out, document, errors, () => renderFound(threads));
  if (out.json) return status;
  for (const warning of warnings) out.warn(warning);
  if (total > threads.length) out.note(`The best ${threads.length} of ${total} threads. See more: --limit ${total}`);
  if (total === 0)
    out.note(`No thread matches.${flags.all ? "" : " Add --all to search archived and subagent threads too."}`);
  return status;
}
