import type { Command, Option } from "commander";
import { oneLine } from "../../core/text.js";
import { FILES, type Shell } from "./scripts.js";

export interface Candidate {
  word: string;
  description: string;
}

/** Gives the values for a placeholder such as "thread" or "host" that might start with `typed`. */
export type Values = (placeholder: string, typed: string) => Promise<Candidate[]>;

/** Ids come from hosts, and a shell may insert a candidate without quoting it. */
const SAFE_WORD = /^[\p{L}\p{M}\p{N}_@%+=:,./-]+$/u;

/** What could follow `line`, as the lines that the script of `shell` reads. */
export async function complete(program: Command, shell: Shell, line: string, values: Values): Promise<string> {
  const words = (line.match(/(?:\\.|"[^"]*"?|'[^']*'?|\S)+|(?<=\s)$/g) ?? []).slice(1);
  const typed = words.pop() ?? "";
  const { command, option, position, passedOn } = follow(program, words);
  if (passedOn || /<file>/.test(option?.flags ?? "")) return FILES;

  const argument = command.registeredArguments.find(
    ({ variadic }, at) => at === position || (variadic && at < position),
  );
  const valuesFor = async (choices: string[] | undefined, placeholder = ""): Promise<Candidate[]> =>
    choices?.map((word) => ({ word, description: "" })) ?? values(placeholder.toLowerCase(), typed);
  const candidates = option
    ? await valuesFor(option.argChoices, /[<[](.*)[>\]]/.exec(option.flags)?.[1])
    : typed.startsWith("-")
      ? optionsOf(command).map(({ long = "", description }) => ({ word: long, description }))
      : [
          ...(position === 0 ? subcommandsOf(command) : []),
          ...(await valuesFor(argument?.argChoices, argument?.name())),
        ];
  return candidates
    .filter(({ word }) => word.startsWith(typed) && SAFE_WORD.test(word))
    .map((candidate) => format(shell, candidate, typed))
    .join("\n");
}

/** Where `words` lead: the command, an option that awaits its value, and how many arguments were given. */
function follow(program: Command, words: string[]) {
  let command = program;
  let option: Option | undefined;
  let position = 0;
  for (const word of words) {
    const subcommand =
      position === 0 && command.commands.find((each) => each.name() === word || each.aliases().includes(word));
    if (option) option = undefined;
    else if (word.startsWith("-")) {
      option = optionsOf(command).find(({ long, short, required }) => required && (word === long || word === short));
    } else if (subcommand) command = subcommand;
    else position++;
  }
  return { command, option, position, passedOn: words.includes("--") };
}

function optionsOf(command: Command): Option[] {
  const help = command.createHelp();
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
}

function subcommandsOf(command: Command): Candidate[] {
  const visible = command.createHelp().visibleCommands(command);
  return visible.map((each) => ({ word: each.name(), description: each.summary() || each.description() }));
}

function format(shell: Shell, { word, description }: Candidate, typed: string): string {
  // Bash replaces only what follows the last colon.
  if (shell === "bash") return word.slice(typed.lastIndexOf(":") + 1);
  const name = shell === "zsh" ? word.replaceAll(":", "\\:") : word;
  return description ? `${name}${shell === "zsh" ? ":" : "\t"}${oneLine(description)}` : name;
}
