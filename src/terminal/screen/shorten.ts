import type { Replay, Segment } from "../../core/attachment.js";
import { Modes } from "./modes.js";

const LINE_END = "\r\n";
const PEN_RESETS = ["\x1b[0m", "\x1b[m"];
const PEN_CHANGE = /\x1b(?:\[[\d;:]*m|\[!p|c)/g;
/** Each brings back a cursor and a pen that may have been saved in the part that is left out. */
const RESTORE = /\x1b(?:8|\[u|\[\?[\d;]*104[89][\d;]*l)/;
/** A shortened replay may have to be played again in full, so it is worth trying only if it is this much shorter. */
const WORTH_TRYING = 4;

/** The last `lines` lines of a long replay, after the sequences that set the pen and the modes in force before them. */
export function shorten({ segments }: Replay, lines: number): Replay | undefined {
  const text = Buffer.concat(segments.map(({ bytes }) => bytes)).toString("latin1");
  let start = text.length;
  for (let count = 0; count <= lines && start > 0; count++) start = text.lastIndexOf(LINE_END, start - 1);
  if ((text.length - start) * WORTH_TRYING > text.length) return undefined;
  start += LINE_END.length;
  const plainAt = Math.max(0, ...PEN_RESETS.map((reset) => text.lastIndexOf(reset, start - 1)));
  if (RESTORE.test(text.slice(plainAt))) return undefined;

  const [before, [first, ...rest]] = split(segments, start);
  const modes = first && Modes.after(before, first);
  if (!modes || modes.alternate || modes.unfinished) return undefined;
  // Only the last use of each sequence counts.
  const pen = [...new Set(text.slice(plainAt, start).match(PEN_CHANGE)?.reverse())].reverse().join("");
  const bytes = Buffer.concat([Buffer.from(pen + modes.setInput() + modes.setOthers()), first.bytes]);
  return { segments: [{ ...first, bytes }, ...rest], partial: true };
}

function split(segments: Segment[], offset: number): [before: Segment[], after: Segment[]] {
  const [before, after]: [Segment[], Segment[]] = [[], []];
  for (const { bytes, ...size } of segments) {
    if (offset > 0) before.push({ ...size, bytes: bytes.subarray(0, offset) });
    if (offset < bytes.length) after.push({ ...size, bytes: bytes.subarray(Math.max(0, offset)) });
    offset -= bytes.length;
  }
  return [before, after];
}
