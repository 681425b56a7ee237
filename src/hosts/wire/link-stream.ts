import { Duplex } from "node:stream";
import { Kind, ProtocolError, WINDOW_BYTES } from "./frames.js";

const CHUNK_BYTES = 64 << 10;

type Done = (error?: Error | null) => void;

/** One byte stream of a link. Each side sends only what the other has room for, so a blocked stream blocks no other. */
export class LinkStream extends Duplex {
  #credit = WINDOW_BYTES;
  /** Bytes received that the helper has not been credited for. */
  #owed = 0;
  #writing: { rest: Buffer; done: Done } | undefined;
  #gotEnd = false;
  #released = false;
  #failure: Error | undefined;

  constructor(
    private readonly send: (kind: number, payload?: Buffer) => void,
    private readonly forget: () => void,
  ) {
    super();
    // A link can fail before the caller has had a turn to listen.
    this.on("error", () => {});
  }

  /** Takes a frame from the helper. */
  receive(kind: number, payload: Buffer): void {
    if (kind === Kind.data) {
      this.#owed += payload.length;
      if (this.#gotEnd || this.#owed > WINDOW_BYTES) throw new ProtocolError("a stream overran");
      if (this.push(payload)) this.#grant();
    } else if (kind === Kind.credit && payload.length === 4) {
      this.#credit += payload.readUInt32BE();
      this.#flush();
    } else if (kind === Kind.end) {
      this.#gotEnd = true;
      this.push(null);
    } else {
      throw new ProtocolError("a stream got a frame of the wrong kind");
    }
  }

  /** The other end is gone. What has arrived can still be read; then comes the end if there was one, else `failure`. */
  release(failure: Error): void {
    this.#released = true;
    this.forget();
    if (!this.#gotEnd) this.#failure = failure;
    else if (this.readableEnded) this.destroy();
    else this.once("end", () => this.destroy());
    this.#flush();
    this.#failOnceRead();
  }

  override read(size?: number): unknown {
    const chunk: unknown = super.read(size);
    this.#failOnceRead();
    return chunk;
  }

  override _read(): void {
    this.#grant();
  }

  override _write(chunk: Buffer, _encoding: string, done: Done): void {
    this.#writing = { rest: chunk, done };
    this.#flush();
  }

  override _final(done: Done): void {
    if (!this.#released) this.send(Kind.end);
    done(this.#failure);
  }

  override _destroy(error: Error | null, done: Done): void {
    if (!this.#released) this.send(Kind.close);
    this.#released = true;
    this.forget();
    done(error);
  }

  #failOnceRead(): void {
    if (this.#failure && this.readableLength === 0) this.destroy(this.#failure);
  }

  #grant(): void {
    if (this.#released || this.#owed < WINDOW_BYTES / 4) return;
    const payload = Buffer.alloc(4);
    payload.writeUInt32BE(this.#owed);
    this.#owed = 0;
    this.send(Kind.credit, payload);
  }

  #flush(): void {
    const writing = this.#writing;
    if (!writing) return;
    // After a clean end, late writes are dropped: failing them would discard the peer's last words.
    while (!this.#released && writing.rest.length) {
      if (this.#credit === 0) return;
      const piece = writing.rest.subarray(0, Math.min(this.#credit, CHUNK_BYTES));
      writing.rest = writing.rest.subarray(piece.length);
      this.#credit -= piece.length;
      this.send(Kind.data, piece);
    }
    this.#writing = undefined;
    writing.done(this.#failure);
  }
}
