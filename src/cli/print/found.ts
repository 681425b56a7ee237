import truncate from "cli-truncate";
import type { FoundThread } from "../../api/types.js";
import type { Hit } from "../../core/conversation.js";
import { usesColour } from "../../terminal/tty.js";
import { renderThreads, STATE_COLUMNS } from "./thread-table.js";

const LABELS = { title: "title", prompt: "you  ", message: "agent", tool: "tool " };

/** The table of `ls`, with each thread's matches under its row. Without colour, a hit is «marked». */
export function renderFound(threads: FoundThread[]): string {
  const { stdout } = process;
  const [open, close] = usesColour(stdout) ? ["\x1b[1;33m", "\x1b[0m"] : ["«", "»"];
  const line = ({ kind, text, highlights }: Hit): string => {
    const marked = highlights.reduceRight(
      (rest, [start, end]) => rest.slice(0, start) + open + rest.slice(start, end) + close + rest.slice(end),
      text,
    );
    const whole = `    ${LABELS[kind]}  ${marked}`;
    return stdout.isTTY && stdout.columns ? truncate(whole, stdout.columns) : whole;
  };
  // A title is often just the first prompt.
  const lines = (matches: Hit[] = []): string[] =>
    matches.filter(({ text }, at) => matches.findIndex((other) => other.text === text) === at).map(line);
  const [heading = "", ...rows] = renderThreads<FoundThread>(threads, STATE_COLUMNS).split("\n");
  return [heading, ...rows.flatMap((row, index) => [row, ...lines(threads[index]?.matches)])].join("\n");
}
