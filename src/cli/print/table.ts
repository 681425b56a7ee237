import truncate from "cli-truncate";
import stringWidth from "string-width";
import { oneLine } from "../../core/text.js";

export interface Column<Row> {
  heading: string;
  cell(row: Row): string | null;
  /** The narrowest that it may be cut to. A column without it is never cut. */
  minWidth?: number;
  align?: "right";
  /** Which end is lost when it is cut. */
  cut?: "start" | "end";
  /** Left out when the table does not fit otherwise; the highest number goes first. */
  dropOrder?: number;
}

const GAP = 2;
/** Latin text, one cell a character. Measuring anything else loads Unicode tables, which takes longer than a listing. */
const NARROW = /^[ -~\xa0-\xac\xae-\u024f\u2010-\u2027]*$/;

/** Aligned rows under a heading, within `width` cells where there is a limit. Cells are cleaned of control characters. */
export function renderTable<Row>(
  columns: Column<Row>[],
  rows: Row[],
  width: number | undefined = tableWidth(),
): string {
  const measured = columns.map((column) => {
    const cells = [column.heading, ...rows.map((row) => oneLine(column.cell(row) ?? "") || "-")];
    const widths = cells.map(cellWidth);
    return { column, cells, widths, width: widths.reduce((a, b) => Math.max(a, b)) };
  });
  const shown = width ? fit(measured, width) : measured;
  const lines = Array.from({ length: rows.length + 1 }, (_, line) =>
    shown
      .map(({ column, cells, widths, width: room }) => {
        const [cell = "", used = 0] = [cells[line], widths[line]];
        const text = used > room ? cut(cell, room, column.cut) : cell;
        const padding = " ".repeat(Math.max(0, room - (used > room ? cellWidth(text) : used)));
        return column.align === "right" ? padding + text : text + padding;
      })
      .join(" ".repeat(GAP))
      .trimEnd(),
  );
  return lines.map((line) => (width && cellWidth(line) > width ? cut(line, width) : line)).join("\n");
}

/** `truncate` keeps a wide character that straddles the limit, so it may have to be asked for less. */
function cut(text: string, room: number, position: "start" | "end" = "end"): string {
  if (room > 1 && text.length > room && NARROW.test(text)) {
    return position === "end" ? `${text.slice(0, room - 1)}…` : `…${text.slice(1 - room)}`;
  }
  const shorter = truncate(text, room, { position });
  return cellWidth(shorter) > room ? cut(text, room - 1, position) : shorter;
}

function tableWidth(): number | undefined {
  return process.stdout.isTTY ? process.stdout.columns || undefined : undefined;
}

function cellWidth(text: string): number {
  return NARROW.test(text) ? text.length : stringWidth(text);
}

/** Drops optional columns until the rest can fit, then narrows the widest of those that may be cut. */
function fit<Row, Measured extends { column: Column<Row>; width: number }>(all: Measured[], room: number): Measured[] {
  const floor = ({ column, width }: Measured): number => Math.min(width, column.minWidth ?? width);
  const total = (size: (one: Measured) => number): number => kept.reduce((sum, one) => sum + size(one) + GAP, -GAP);
  let kept = all;
  const optional = all.filter(({ column }) => column.dropOrder);
  for (const next of optional.sort((a, b) => (b.column.dropOrder ?? 0) - (a.column.dropOrder ?? 0))) {
    if (total(floor) > room) kept = kept.filter((one) => one !== next);
  }
  for (let excess = total((one) => one.width) - room; excess > 0; excess--) {
    const widest = kept
      .filter((one) => one.width > floor(one))
      .sort((a, b) => b.width - floor(b) - (a.width - floor(a)))[0];
    if (!widest) break;
    widest.width--;
  }
  return kept;
}
