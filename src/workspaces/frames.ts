const HEADER_BYTES = 8;
/** The first two are the container engines'. The helper adds the third, of one byte, to end with. */
const SOURCES: Record<number, Frame["source"]> = { 1: "stdout", 2: "stderr", 255: "status" };

export interface Frame {
  source: "stdout" | "stderr" | "status";
  bytes: Buffer;
}

/** Splits a command's framed output. It reads no faster than its caller, and holds no frame whole. */
export async function* readFrames(stream: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let pending: Buffer = Buffer.alloc(0);
  let source: Frame["source"] = "stdout";
  let remaining = 0;
  for await (const chunk of stream) {
    pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
    while (pending.length >= (remaining > 0 ? 1 : HEADER_BYTES)) {
      if (remaining === 0) {
        source = SOURCES[pending.readUInt8()] ?? "stdout";
        remaining = pending.readUInt32BE(4);
        pending = pending.subarray(HEADER_BYTES);
      } else {
        const bytes = pending.subarray(0, remaining);
        pending = pending.subarray(bytes.length);
        remaining -= bytes.length;
        yield { source, bytes };
      }
    }
  }
}
