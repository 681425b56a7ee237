import { type Command, Help } from "commander";
import { buildProgram } from "../src/cli/program.js";

const INTRODUCTION = `# Command reference

This is what \`--help --all\` prints. \`npm run generate\` writes this page from the commands, so edit those and not the page.
[Commands](commands.md) says how hosts and threads are named, and what the exit statuses mean.`;

/** The manual's page with the help of every command. */
export async function generateReference(): Promise<string> {
  const program = await buildProgram();
  program.args = ["--help", "--all"];
  return `${[INTRODUCTION, ...describe(program, [])].join("\n\n")}\n`;
}

/** A section for the command, then those of its subcommands. */
function describe(command: Command, parents: string[]): string[] {
  const words = [...parents, command.name()];
  const heading = `${"#".repeat(Math.max(words.length, 2))} ${words.join(" ")}`;
  // Commander's own `help` is visible, but is not among the commands.
  const subcommands = new Help().visibleCommands(command).filter((one) => command.commands.includes(one));
  return [heading, `\`\`\`\n${helpOf(command)}\n\`\`\``, ...subcommands.flatMap((one) => describe(one, words))];
}

function helpOf(command: Command): string {
  let text = "";
  // The options that all commands share stand once, at the top.
  command.configureHelp({ ...command.configureHelp(), showGlobalOptions: false, helpWidth: 120 });
  command.configureOutput({
    writeOut: (part) => {
      text += part;
    },
    getOutHasColors: () => false,
  });
  if (command.parent) command.helpOption(false);
  command.outputHelp();
  return text.trim();
}
