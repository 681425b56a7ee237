import { fromIndexed } from "./terms.js";

/** What FTS5 is told to put around each hit. Indexed text holds no control characters. */
export const [HIT_START, HIT_END] = ["\x01", "\x02"];

const BEFORE = 40;
const LENGTH = 200;

export interface Excerpt {
  /** One line. */
  text: string;
  /** The start and end of each hit in `text`, in UTF-16 units. */
  highlights: [number, number][];
}

/** The stretch around the first hit of a marked text. Where it has no mark, `literals` are the hits. */
export function excerpt(indexed: string, literals: string[]): Excerpt {
  const markLiteral = (text: string, literal: string) => text.split(literal).join(HIT_START + literal + HIT_END);
  const marked = indexed.includes(HIT_START) ? indexed : literals.reduce(markLiteral, indexed);
  const line = fromIndexed(marked).replace(/\s+/g, " ").trim();
  const start = wordStart(line, line.indexOf(HIT_START) - BEFORE);
  const end = wordStart(line, start + LENGTH);
  const [lead = "", ...hits] = line.slice(start, end).trimEnd().split(HIT_START);
  const found: Excerpt = { text: (start > 0 ? "…" : "") + lead, highlights: [] };
  for (const piece of hits) {
    const [hit = "", ...rest] = piece.split(HIT_END);
    if (hit) found.highlights.push([found.text.length, found.text.length + hit.length]);
    found.text += hit + rest.join("");
  }
  if (end < line.length) found.text += "…";
  return found;
}

/** The start of a word shortly after `at`, or else of a character. */
function wordStart(line: string, at: number): number {
  if (at <= 0) return 0;
  const space = line.slice(at, at + BEFORE / 3).indexOf(" ");
  return space >= 0 ? at + space + 1 : at + (/[\udc00-\udfff]/.test(line[at] ?? "") ? 1 : 0);
}
