/** The first of `args`, before any `--`, that is one of `flags`: alone, as `--flag=value`, or as `-fvalue`. */
export function findFlag(args: string[], flags: string[]): string | undefined {
  const end = args.indexOf("--");
  return args
    .slice(0, end < 0 ? undefined : end)
    .find((arg) => flags.some((flag) => arg === flag || arg.startsWith(/^-\w$/.test(flag) ? flag : `${flag}=`)));
}

/** Shows as a space, but no harness trims it. */
const BLANK = "\u2800";

/** For a harness that treats its first prompt as if it were typed, and so would run one that starts with `!` in a shell. */
export function keepFromShell(prompt: string): string {
  return prompt.trimStart().startsWith("!") ? BLANK + prompt.trimStart() : prompt;
}
