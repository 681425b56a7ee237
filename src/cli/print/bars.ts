import stringWidth from "string-width";

const EIGHTHS = " ▏▎▍▌▋▊▉";
const MIN_CELLS = 10;
const MAX_CELLS = 40;

/**
 * A table with a bar for each of its first rows, the longest for the largest size. The bars stand beside the rows, or
 * under them where `width` leaves no room.
 */
export function withBars(table: string, heading: string, sizes: number[], width: number): string {
  const lines = table.split("\n");
  const tableWidth = lines.reduce((widest, line) => Math.max(widest, stringWidth(line)), 0);
  const fitsBeside = width - tableWidth - 2 >= MIN_CELLS;
  const cells = Math.min(MAX_CELLS, fitsBeside ? width - tableWidth - 2 : width);
  const largest = sizes.reduce((a, b) => Math.max(a, b), 0);
  const bars = [heading, ...sizes.map((size) => bar(size > 0 ? (size / largest) * cells : 0))];
  const joined = lines.map((line, index) => {
    const drawn = bars[index];
    if (!drawn) return line;
    return fitsBeside ? line + " ".repeat(tableWidth - stringWidth(line) + 2) + drawn : `${line}\n${drawn}`;
  });
  return joined.join("\n");
}

/** Anything above nothing shows. */
function bar(cells: number): string {
  const eighths = cells > 0 ? Math.max(1, Math.round(cells * 8)) : 0;
  return ("█".repeat(eighths >> 3) + EIGHTHS[eighths % 8]).trimEnd();
}
