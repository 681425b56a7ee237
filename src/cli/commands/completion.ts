import { Argument, type Command, Option } from "commander";
import { complete } from "../completion/complete.js";
import { SCRIPTS, type Shell } from "../completion/scripts.js";
import { findValues } from "../completion/values.js";
import { action, type Context } from "../context.js";

const EXAMPLES = `
Hosts and threads are completed from the catalog; no host is contacted.

Examples:
  eval "$(mooring completion bash)"     in ~/.bashrc
  eval "$(mooring completion zsh)"      in ~/.zshrc, after compinit
  mooring completion fish > ~/.config/fish/completions/mooring.fish`;

export function define(command: Command): void {
  const print = async ({ api, out }: Context, shell: Shell, { line }: { line?: string }): Promise<void> => {
    if (line === undefined) return out.result({ shell, script: SCRIPTS[shell] }, () => SCRIPTS[shell]);
    const found = await complete(command.parent ?? command, shell, line, (placeholder, typed) =>
      findValues(api, placeholder, typed),
    );
    out.result({ shell, completions: found }, () => found);
  };
  command
    .description("print the completion script for a shell")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .addOption(new Option("--line <text>", "what the scripts call: complete this command line").hideHelp())
    .addHelpText("after", EXAMPLES)
    .action(action(print));
}
