import type { Command } from "commander";
import { defineOperations } from "../board/operations.js";
import { defineShow } from "../board/show.js";
import { defineStart } from "../board/start.js";
import { defineSync } from "../board/sync.js";
import { shortenHelp } from "../short-help.js";

/** The rest is for hooks, agents and whoever runs a server. */
const EVERYDAY = "show claim release hand-off work open close overlaps sync start".split(" ");

export function define(command: Command): void {
  command
    .description("see and say who is working on what")
    .usage("[command] [options] [-- harness arguments, for start]")
    .option("--database <url-or-file>", "open this database instead of the board in the settings")
    .addHelpText(
      "after",
      `
The board is advisory: it blocks nothing. The repository is the current checkout's remote unless --repo names one.

Examples:
  mooring board
  mooring board claim acme/web#12 --note "fixing the retry"
  mooring board hand-off acme/web#12 --note "tests pass; docs are left"
  mooring board start acme/web#12 --harness claude --host vm1 --dir web
  mooring board sync && mooring board overlaps`,
    );
  defineShow(command);
  defineOperations(command);
  defineSync(command.command("sync"));
  defineStart(command.command("start"));
  shortenHelp(command, EVERYDAY);
}
