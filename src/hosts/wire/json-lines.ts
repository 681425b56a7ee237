import type { Readable } from "node:stream";
import type { ZodType } from "zod";
import { MooringError } from "../../core/errors.js";
import { parseReply } from "./replies.js";

const MAX_LINE_BYTES = 16 << 20;

/** The values of a stream that holds one JSON value a line. Leaving the loop early closes the stream. */
export async function* readJsonLines<T>(stream: Readable, schema: ZodType<T>, maxBytes = Infinity): AsyncIterable<T> {
  const parts: Buffer[] = [];
  let [length, total] = [0, 0];
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    total += chunk.length;
    if (total > maxBytes) {
      throw new MooringError("too_large", `An answer from the host is over the limit of ${maxBytes >> 20} MiB.`);
    }
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(0x0a, start);
      const piece = chunk.subarray(start, newline < 0 ? chunk.length : newline);
      start += piece.length + 1;
      length += piece.length;
      if (length > MAX_LINE_BYTES) {
        throw new MooringError("too_large", `A line from the host is over the limit of ${MAX_LINE_BYTES >> 20} MiB.`);
      }
      if (newline < 0) {
        parts.push(piece);
      } else {
        const line = parts.length ? Buffer.concat([...parts.splice(0), piece]) : piece;
        length = 0;
        yield parseReply(line, schema, "A line from the host");
      }
    }
  }
  if (length) throw new MooringError("failed", "A stream from the host ended in the middle of a line.");
}
