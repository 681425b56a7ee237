/** The first of `args`, before any `--`, that is one of `flags`: alone, as `--flag=value`, or as `-fvalue`. */
export function findFlag(args: string[], flags: string[]): string | undefined {
  const end = args.indexOf("--");
  return args
    .slice(0, end < 0 ? undefined : end)
    .find((arg) => flags.some((flag) => arg === flag || arg.startsWith(/^-\w$/.test(flag) ? flag : `${flag}=`)));
}
