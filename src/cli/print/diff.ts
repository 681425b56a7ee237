import { plainText } from "../../core/text.js";

const [BOLD, RED, GREEN, CYAN] = [1, 31, 32, 36];

/** A patch, or the list of `--stat`, without its control characters. Any colour is added here, never taken from a host. */
export function renderDiff(text: string, colour: boolean): string {
  if (!colour) return plainText(text);
  let isInHunk = false;
  const paintLine = (line: string): string => {
    if (line.startsWith("diff --git ")) isInHunk = false;
    if (line.startsWith("@@")) {
      isInHunk = true;
      return line.replace(/^@@.*?@@/, (range) => paint(CYAN, range));
    }
    if (isInHunk) return /^[+-]/.test(line) ? paint(line.startsWith("+") ? GREEN : RED, line) : line;
    if (!line.startsWith(" ")) return paint(BOLD, line);
    return line.replace(/(?<=\d )(\+*)(-*)$/, (_, added, removed) => paint(GREEN, added) + paint(RED, removed));
  };
  return plainText(text).split("\n").map(paintLine).join("\n");
}

function paint(code: number, text: string): string {
  return text && `\x1b[${code}m${text}\x1b[0m`;
}
