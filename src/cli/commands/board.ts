import type { Command } from "commander";
import { defineOperations } from "../board/operations.js";
import { defineStart } from "../board/start.js";
import { defineSync } from "../board/sync.js";

export function define(command: Command): void {
  command
    .description("see and say who is working on what")
    .usage("<command> [options] [-- harness arguments, for start]")
    .option("--database <url-or-file>", "open this database instead of the board in the settings")
    .addHelpText(
      "after",
      `
The board is advisory: it blocks nothing. The repository is the current checkout's remote unless --repo names one.

Examples:
  mooring board claim acme/web#12 --note "fixing the retry"
  mooring board claims
  mooring board hand-off acme/web#12 --note "tests pass; docs are left"
  mooring board start acme/web#12 --harness claude --host vm1 --dir web
  mooring board sync && mooring board overlaps`,
    );
  defineOperations(command);
  defineSync(command.command("sync"));
  defineStart(command.command("start"));
}
