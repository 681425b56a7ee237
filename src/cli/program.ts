import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { parseDurationMs } from "../core/duration.js";
import { packageRoot } from "../core/package-root.js";
import { shortenHelp } from "./short-help.js";
import { COMMAND_GROUPS, EVERYDAY_COMMANDS, findCommandName, OTHER_NAMES } from "./startup/command-names.js";

const EXAMPLES = `
With no command: the picker, or without a terminal, ls.

Examples:
  mooring host add vm1
  mooring ls
  mooring resume 9c3b4aa5
  mooring resume --help`;

/** The command line, with only the `named` command if that is one, and otherwise with all. */
export async function buildProgram(named?: string): Promise<Command> {
  const { version } = JSON.parse(readFileSync(join(packageRoot(), "package.json"), "utf8")) as { version: string };
  const program = new Command("mooring")
    .description("List, resume, take over and safely delete coding agents' conversations over SSH.")
    .version(version, "--version")
    .option("--json", "print one JSON document")
    .option("--ssh-config <file>", "use this SSH configuration")
    .addOption(new Option("--transport <name>", "how to reach hosts").choices(["auto", "ssh2", "openssh"]))
    .option("--connect-timeout <duration>", "give up on a host after this long (default: 10s)", parseDurationMs)
    .option("--verbose", "say what is happening")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", EXAMPLES)
    .exitOverride();
  // Loading only the command that was named keeps start-up short. Completion describes them all.
  const only = named !== "completion" && findCommandName(named);
  for (const [heading, names] of Object.entries(COMMAND_GROUPS)) {
    for (const name of names.filter((one) => !only || one === only)) {
      const module: { define(command: Command): void } = await import(`./commands/${name}.ts`);
      const command = program.command(name).helpGroup(heading);
      if (OTHER_NAMES[name]) command.alias(OTHER_NAMES[name]);
      module.define(command);
    }
  }
  shortenHelp(program, EVERYDAY_COMMANDS);
  return program;
}
