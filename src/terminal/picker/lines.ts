import truncate from "cli-truncate";
import stringWidth from "string-width";
import { plainText } from "../../core/text.js";

const TONES = { bold: 1, dim: 2, inverse: 7, red: 31, green: 32, yellow: 33, cyan: 36 };
const FIRST_COLOUR = 30;
/** Text of one cell a character, as most is. Measuring any other is slow. */
const NARROW = /^[ -~\u2500-\u259f·…›•«»↑↓❯]*$/;
/** No sound text needs more code units for a cell. */
const UNITS_PER_CELL = 4;
const GRAPHEMES = /\P{M}\p{M}*|\p{M}+/gu;

export type Tone = keyof typeof TONES;

/** Untrusted text, and how to show it. */
export interface Line {
  text: string;
  tone?: Tone;
  /** Goes before each row of it, when it is wrapped. */
  lead?: string;
  /** Goes before its first row, and the others are indented as far. */
  label?: string;
}

export function wrapLines(lines: Line[], cols: number): Line[] {
  return lines.flatMap(({ text, tone, label, lead = " ".repeat(label?.length ?? 0) }) =>
    wrap(text, Math.max(1, cols - lead.length)).map((row, at) => ({ text: ((at === 0 && label) || lead) + row, tone })),
  );
}

export function paint({ text, tone }: Line, colour: boolean): string {
  const code = tone && TONES[tone];
  return !code || !text || (code >= FIRST_COLOUR && !colour) ? text : `\x1b[${code}m${text}\x1b[0m`;
}

export function widthOf(text: string): number {
  return NARROW.test(text) ? text.length : stringWidth(text);
}

/** Untrusted text as at most `cols` cells. */
export function cut(text: string, cols: number, position: "start" | "end" = "end"): string {
  if (cols <= 0) return "";
  const whole = plainText(text.replace(/[\t\n]/g, " "));
  const most = cols * UNITS_PER_CELL + 16;
  const clean = position === "end" ? whole.slice(0, most) : whole.slice(-most);
  if (widthOf(clean) <= cols) return clean;
  if (!NARROW.test(clean)) return truncate(clean, cols, { position });
  return position === "end" ? `${clean.slice(0, cols - 1)}…` : `…${clean.slice(clean.length - cols + 1)}`;
}

/** Untrusted text as exactly `cols` cells. */
export function fit(text: string, cols: number, position: "start" | "end" = "end"): string {
  const shown = cut(text, cols, position);
  return shown + " ".repeat(Math.max(0, cols - widthOf(shown)));
}

/** Untrusted text as rows of at most `cols` cells, broken at spaces where there are any. Nothing of it is left out. */
export function wrap(text: string, cols: number): string[] {
  return plainText(text)
    .replaceAll("\t", "    ")
    .split("\n")
    .flatMap((line) => (line.length <= cols && widthOf(line) <= cols ? line : wrapLine(line, cols)));
}

function wrapLine(line: string, cols: number): string[] {
  const rows: string[] = [];
  let [row, used] = ["", 0];
  for (const [character] of line.matchAll(GRAPHEMES)) {
    const width = widthOf(character);
    while (used + width > cols && row) {
      const space = row.lastIndexOf(" ") + 1;
      const end = space > row.length / 2 ? space : row.length;
      rows.push(row.slice(0, end));
      row = row.slice(end);
      used = widthOf(row);
    }
    row += character;
    used += width;
  }
  return [...rows, row];
}
