/**
 * A frame is the byte 0xFF, a kind (1 byte), an id and a length (4 bytes each, big-endian), then the payload. The
 * client picks an id for each request; the reply and the stream, if there is one, use the same id. Both ends always
 * come from one release, so the format has no version.
 */
export const Kind = {
  /** JSON: `method` and `params`. */
  call: 1,
  /** JSON: the answer. */
  reply: 2,
  /** JSON: the answer, which a stream follows. */
  opened: 3,
  /** JSON: `code`, `message`, `hint`, `trace`. It ends a request or a stream. */
  failed: 4,
  data: 5,
  /** The sender has no more data, but still reads. */
  end: 6,
  /** The sender has forgotten the stream. */
  close: 7,
  /** Four bytes: how much more data the sender will take. */
  credit: 8,
  heartbeat: 9,
  /** The helper's sources, as deflated JSON. */
  upload: 10,
} as const;

export const MAX_PAYLOAD_BYTES = 64 << 20;
/** How much of a stream may be under way in each direction. */
export const WINDOW_BYTES = 1 << 20;

const START = 0xff;
const HEADER_BYTES = 10;
const NOTHING = Buffer.alloc(0);

export interface Frame {
  kind: number;
  id: number;
  payload: Buffer;
}

/** The peer sent what no helper would. */
export class ProtocolError extends Error {}

export function encodeFrame(kind: number, id: number, payload: Buffer = NOTHING): Buffer {
  const frame = Buffer.allocUnsafe(HEADER_BYTES + payload.length);
  frame[0] = START;
  frame[1] = kind;
  frame.writeUInt32BE(id, 2);
  frame.writeUInt32BE(payload.length, 6);
  payload.copy(frame, HEADER_BYTES);
  return frame;
}

/**
 * Cuts bytes into frames. Text between frames is skipped, since a background job of an rc file may print at any time;
 * UTF-8 never holds 0xFF. Stream data is passed on as it arrives, without copying, so one frame may come out as several.
 */
export class FrameReader {
  #header: Buffer = NOTHING;
  #parts: Buffer[] = [];
  #missing = 0;

  *read(chunk: Buffer): Generator<Frame> {
    let at = 0;
    while (at < chunk.length) {
      if (this.#header.length < HEADER_BYTES) {
        if (this.#header.length === 0) at = chunk.indexOf(START, at);
        if (at < 0) return;
        const piece = chunk.subarray(at, at + HEADER_BYTES - this.#header.length);
        at += piece.length;
        this.#header = this.#header.length ? Buffer.concat([this.#header, piece]) : piece;
        if (this.#header.length < HEADER_BYTES) return;
        this.#missing = this.#header.readUInt32BE(6);
        if (this.#missing > MAX_PAYLOAD_BYTES) throw new ProtocolError("a frame is too long");
      }
      const kind = this.#header.readUInt8(1);
      const id = this.#header.readUInt32BE(2);
      const piece = chunk.subarray(at, at + this.#missing);
      at += piece.length;
      this.#missing -= piece.length;
      if (this.#missing === 0) this.#header = NOTHING;
      if (kind === Kind.data) {
        if (piece.length) yield { kind, id, payload: piece };
      } else {
        this.#parts.push(piece);
        if (this.#missing === 0) yield { kind, id, payload: Buffer.concat(this.#parts.splice(0)) };
      }
    }
  }
}
