import type { AttachmentListener, Replay, WindowSize } from "../../core/attachment.js";
import { inflateReplay, MAX_PAYLOAD_BYTES } from "./frames.js";

/** On a link that brings the whole replay within this time, the first screen is drawn from it, with all its scrollback. */
const WHOLE_WAIT_MS = 80;

/** A whole replay that is on its way, and the live output that has overtaken it. */
interface Awaited {
  pieces: Buffer[];
  since: (WindowSize & { chunks: Uint8Array[] })[];
  bytes: number;
}

/** Passes one connection's output to a listener, and puts together the whole replay that follows a brief one. */
export class Playback {
  private awaited: Awaited | undefined;
  /** The first replay, and what came after it, while the whole one may still come in time to take its place. */
  private held: { replay: Replay; later: (() => void)[] } | undefined;
  private mayHold = true;
  private readonly timer = setTimeout(() => this.release(), WHOLE_WAIT_MS);

  constructor(private readonly listener: Pick<AttachmentListener, "replay" | "output" | "resized">) {}

  replay(replay: Replay): void {
    const last = replay.segments.at(-1);
    const since = last ? [{ rows: last.rows, cols: last.cols, chunks: [] }] : [];
    this.awaited = replay.brief ? { pieces: [], since, bytes: 0 } : undefined;
    if (replay.brief && this.mayHold && !this.held) {
      this.held = { replay, later: [] };
    } else {
      this.release();
      this.listener.replay(replay);
    }
  }

  /** An empty piece is the last. */
  wholePiece(piece: Buffer): void {
    const awaited = this.charge(piece.length);
    awaited?.pieces.push(piece);
    if (!awaited || piece.length > 0) return;
    this.awaited = undefined;
    const whole = inflateReplay(Buffer.concat(awaited.pieces));
    if (this.held) {
      this.held.replay = whole;
      this.release();
    } else {
      const since = awaited.since.map(({ chunks, ...size }) => ({ ...size, bytes: Buffer.concat(chunks) }));
      this.listener.replay({ ...whole, segments: [...whole.segments, ...since] });
    }
  }

  output(bytes: Uint8Array): void {
    this.charge(bytes.length)?.since.at(-1)?.chunks.push(bytes);
    if (this.held) this.held.later.push(() => this.listener.output(bytes));
    else this.listener.output(bytes);
  }

  resized({ rows, cols }: WindowSize): void {
    // A change of size costs a redraw, so it counts as a screenful.
    this.charge(rows * cols)?.since.push({ rows, cols, chunks: [] });
    if (this.held) this.held.later.push(() => this.listener.resized?.({ rows, cols }));
    else this.listener.resized?.({ rows, cols });
  }

  /** Delivers what is held back, and holds nothing from now on. */
  release(): void {
    const { held } = this;
    clearTimeout(this.timer);
    this.held = undefined;
    this.mayHold = false;
    if (held) this.listener.replay(held.replay);
    for (const deliver of held?.later ?? []) deliver();
  }

  /** After this much the keeper itself has dropped the output that was awaited, so it is given up. */
  private charge(bytes: number): Awaited | undefined {
    if (this.awaited) this.awaited.bytes += bytes;
    if (this.awaited && this.awaited.bytes > MAX_PAYLOAD_BYTES) this.awaited = undefined;
    return this.awaited;
  }
}
