import { type Command, Help } from "commander";

/**
 * Makes the command's help list only its `everyday` subcommands, unless `--all` is given too. The others are not hidden
 * in commander's sense, since completion and the suggestions for a misspelt name would lose them.
 */
export function shortenHelp(command: Command, everyday: readonly string[]): void {
  const program = command.parent ?? command;
  // `--all` is no option of the command, which would take it away from the subcommands that have one.
  const isShort = (): boolean => !program.args.includes("--all");
  const isEveryday = (one: Command): boolean => everyday.includes(one.name());
  command.configureHelp({
    ...command.configureHelp(),
    formatHelp(shown, help) {
      if (shown === command && isShort()) help.visibleCommands = () => command.commands.filter(isEveryday);
      return Help.prototype.formatHelp.call(help, shown, help);
    },
  });
  command.addHelpText("after", () => {
    const words = command.parent ? `${program.name()} ${command.name()}` : program.name();
    const others = command.commands.filter((one) => !isEveryday(one));
    return isShort() ? `\nFor ${others.length} more commands: ${words} --help --all` : "";
  });
}
