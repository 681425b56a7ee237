import type { IBuffer, IBufferCell, IBufferLine } from "@xterm/headless";

const PLAIN = "\x1b[0m";

/**
 * Draws a buffer from line `first` to its end, on a blank screen of its size with the cursor at the top left. Only
 * text, pen and wrapping are sent. (xterm.js's serializer loses bold after dim, and misplaces the cursor after a full row.)
 */
export function paintLines(buffer: IBuffer, first: number, cols: number): string {
  const cell = buffer.getNullCell();
  // Wrapping is off where it is not wanted, so a character that this terminal draws wider cannot push rows down.
  let painted = "\x1b[?7l";
  for (let row = first; row < buffer.length; row++) {
    const line = buffer.getLine(row);
    if (!line) break;
    const continued = row > first && line.isWrapped;
    const continues = buffer.getLine(row + 1)?.isWrapped ?? false;
    if (continues && !continued) painted += "\x1b[?7h";
    painted += paintLine(line, cell, continues ? cols : Math.max(usedCells(line, cell, cols), continued ? 1 : 0));
    if (continued && !continues) painted += "\x1b[?7l";
    if (!continues && row + 1 < buffer.length) painted += "\r\n";
  }
  return `${painted}\x1b[?7h`;
}

/** One row by itself, cut to `cols` cells. */
export function paintRow(buffer: IBuffer, row: number, cols: number): string {
  const [line, cell] = [buffer.getLine(row), buffer.getNullCell()];
  if (!line) return "";
  const room = line.getCell(cols - 1, cell)?.getWidth() === 2 ? cols - 1 : cols;
  return paintLine(line, cell, usedCells(line, cell, room));
}

/** Puts the cursor where the buffer has it. After a full row that is past the last cell, which only writing reaches. */
export function placeCursor(buffer: IBuffer, cols: number, originRow: number): string {
  const moveTo = (col: number): string => `\x1b[${Math.max(1, buffer.cursorY + 2 - originRow)};${col + 1}H`;
  const line = buffer.getLine(buffer.baseY + buffer.cursorY);
  if (buffer.cursorX < cols || !line) return moveTo(buffer.cursorX);
  const col = line.getCell(cols - 1)?.getWidth() === 0 ? cols - 2 : cols - 1;
  const cell = line.getCell(col);
  return moveTo(col) + (cell ? penOf(cell) + (cell.getChars() || " ") + PLAIN : "");
}

/** The sequence that selects a cell's colours and style, whatever was selected before. */
export function penOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return PLAIN;
  let codes = "0";
  if (cell.isBold()) codes += ";1";
  if (cell.isDim()) codes += ";2";
  if (cell.isItalic()) codes += ";3";
  if (cell.isUnderline()) codes += ";4";
  if (cell.isBlink()) codes += ";5";
  if (cell.isInverse()) codes += ";7";
  if (cell.isInvisible()) codes += ";8";
  if (cell.isStrikethrough()) codes += ";9";
  if (cell.isOverline()) codes += ";53";
  if (!cell.isFgDefault()) codes += colour(30, cell.getFgColor(), cell.isFgRGB());
  if (!cell.isBgDefault()) codes += colour(40, cell.getBgColor(), cell.isBgRGB());
  return `\x1b[${codes}m`;
}

function colour(base: 30 | 40, value: number, rgb: boolean): string {
  if (rgb) return `;${base + 8};2;${value >> 16};${(value >> 8) & 0xff};${value & 0xff}`;
  if (value < 16) return `;${base + (value < 8 ? value : value + 52)}`;
  return `;${base + 8};5;${value}`;
}

function usedCells(line: IBufferLine, cell: IBufferCell, cols: number): number {
  let used = cols;
  while (used > 0 && line.getCell(used - 1, cell)?.getCode() === 0 && cell.isBgDefault()) used--;
  return used;
}

function paintLine(line: IBufferLine, cell: IBufferCell, cells: number): string {
  let painted = "";
  let pen = PLAIN;
  for (let col = 0; col < cells; col += cell.getWidth() || 1) {
    line.getCell(col, cell);
    const wanted = penOf(cell);
    if (wanted !== pen) painted += wanted;
    pen = wanted;
    painted += (cell.getWidth() > 0 && cell.getChars()) || " ";
  }
  return pen === PLAIN ? painted : painted + PLAIN;
}
