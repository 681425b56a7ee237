// How files follow each other in a stream: the length of each in eight bytes, and then its content.
import { Refusal } from "../core/remedies.js";

const LENGTH_BYTES = 8;

export function encodeLength(bytes: number): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeBigUInt64BE(BigInt(bytes));
  return length;
}

/** Reads such a stream file by file. */
export class FileReader {
  private readonly chunks: AsyncIterator<Buffer>;
  private rest: Buffer = Buffer.alloc(0);

  constructor(stream: AsyncIterable<Buffer>) {
    this.chunks = stream[Symbol.asyncIterator]();
  }

  async nextLength(): Promise<number> {
    const pieces: Buffer[] = [];
    for await (const piece of this.take(LENGTH_BYTES)) pieces.push(piece);
    return Number(Buffer.concat(pieces).readBigUInt64BE());
  }

  async *take(bytes: number): AsyncGenerator<Buffer> {
    for (let left = bytes; left > 0; ) {
      if (this.rest.length === 0) {
        const { done, value } = await this.chunks.next();
        if (done) throw new Refusal("failed", "The copy was broken off.", { kind: "retry" });
        this.rest = value;
      }
      const piece = this.rest.subarray(0, left);
      this.rest = this.rest.subarray(piece.length);
      left -= piece.length;
      yield piece;
    }
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }
}
