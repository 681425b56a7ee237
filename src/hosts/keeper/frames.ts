import { inflateSync } from "node:zlib";
import type { Replay, Segment } from "../../core/attachment.js";
import { MooringError } from "../../core/errors.js";

/** The keeper protocol that this client speaks. */
export const KEEPER_VERSION = 1;

/** The helper's `keeper/frames.py` describes them. */
const [MESSAGE, BYTES, REPLAY, BRIEF, WHOLE, RECEIPT] = [0, 1, 2, 3, 4, 5];
const HEADER_BYTES = 5;
export const MAX_PAYLOAD_BYTES = 4 << 20;

export type KeeperFrame =
  | { kind: "message"; value: unknown }
  | { kind: "bytes"; bytes: Buffer }
  | { kind: "replay"; replay: Replay }
  | { kind: "whole"; piece: Buffer }
  | { kind: "receipt"; count: number };

export function encodeMessage(value: object): Buffer {
  return encode(MESSAGE, Buffer.from(JSON.stringify(value)));
}

export function encodeBytes(bytes: Uint8Array): Buffer {
  return encode(BYTES, bytes);
}

export function encodeReceipt(count: number): Buffer {
  const payload = Buffer.alloc(4);
  payload.writeUInt32BE(count);
  return encode(RECEIPT, payload);
}

function encode(kind: number, payload: Uint8Array): Buffer {
  const frame = Buffer.allocUnsafe(HEADER_BYTES + payload.length);
  frame.writeUInt8(kind, 0);
  frame.writeUInt32BE(payload.length, 1);
  frame.set(payload, HEADER_BYTES);
  return frame;
}

/** Splits what a keeper sends into frames, however the bytes arrive. Kinds from newer keepers are skipped. */
export class KeeperDecoder {
  /** Bytes pushed so far. */
  total = 0;
  private chunks: Buffer[] = [];
  private length = 0;
  private needed = HEADER_BYTES;

  push(chunk: Buffer): KeeperFrame[] {
    this.chunks.push(chunk);
    this.length += chunk.length;
    this.total += chunk.length;
    if (this.length < this.needed) return [];
    let rest = this.chunks.length > 1 ? Buffer.concat(this.chunks) : chunk;
    const frames: KeeperFrame[] = [];
    for (this.needed = HEADER_BYTES; rest.length >= HEADER_BYTES; this.needed = HEADER_BYTES) {
      this.needed += rest.readUInt32BE(1);
      if (this.needed > HEADER_BYTES + MAX_PAYLOAD_BYTES) throw garbled();
      if (rest.length < this.needed) break;
      const frame = parseFrame(rest.readUInt8(0), rest.subarray(HEADER_BYTES, this.needed));
      if (frame) frames.push(frame);
      rest = rest.subarray(this.needed);
    }
    this.chunks = rest.length ? [rest] : [];
    this.length = rest.length;
    return frames;
  }
}

function parseFrame(kind: number, payload: Buffer): KeeperFrame | undefined {
  if (kind === BYTES) return { kind: "bytes", bytes: payload };
  if (kind === MESSAGE) return { kind: "message", value: parseMessage(payload) };
  if (kind === REPLAY) return { kind: "replay", replay: parseReplay(payload) };
  if (kind === BRIEF)
    return { kind: "replay", replay: { ...inflateReplay(payload.subarray(1)), brief: payload[0] === 1 } };
  if (kind === WHOLE) return { kind: "whole", piece: payload };
  return kind === RECEIPT && payload.length === 4 ? { kind: "receipt", count: payload.readUInt32BE() } : undefined;
}

export function inflateReplay(deflated: Buffer): Replay {
  try {
    return parseReplay(inflateSync(deflated, { maxOutputLength: MAX_PAYLOAD_BYTES }));
  } catch {
    throw garbled();
  }
}

function parseMessage(payload: Buffer): unknown {
  try {
    return JSON.parse(payload.toString());
  } catch {
    throw garbled();
  }
}

function parseReplay(payload: Buffer): Replay {
  const segments: Segment[] = [];
  for (let at = 1; at < payload.length; ) {
    if (at + 8 > payload.length || segments.length > 10_000) throw garbled();
    const [rows, cols, end] = [
      payload.readUInt16BE(at),
      payload.readUInt16BE(at + 2),
      at + 8 + payload.readUInt32BE(at + 4),
    ];
    if (end > payload.length || rows < 1 || rows > 1000 || cols < 1 || cols > 2000) throw garbled();
    segments.push({ rows, cols, bytes: payload.subarray(at + 8, end) });
    at = end;
  }
  return { segments, partial: payload[0] === 1 };
}

function garbled(): MooringError {
  return new MooringError("failed", "The run's keeper sent something that Mooring does not understand.");
}
