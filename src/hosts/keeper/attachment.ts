import type { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { Attachment, AttachmentListener, Ending, WindowSize } from "../../core/attachment.js";
import { hasCode } from "../../core/errors.js";
import { type Exit, type Grant, keeperEvent } from "../../protocol/keeper.js";
import { encodeBytes, encodeMessage, type KeeperDecoder, type KeeperFrame } from "./frames.js";

/** One connection to a keeper, just after its answer. */
export interface KeeperConnection {
  answer: Grant;
  stream: Duplex;
  decoder: KeeperDecoder;
  /** Frames that came together with the answer. */
  early: KeeperFrame[];
}

const HEARTBEAT_MS = 5000;
const MAX_BACKOFF_MS = 8000;
/** How long a detach waits for the keys typed before it to arrive. */
const DETACH_WAIT_MS = 1000;
const MAX_INPUT_FRAME = 1 << 16;

export class KeeperAttachment implements Attachment {
  readonly readOnly: boolean;
  private stream: Duplex | undefined;
  private isPaused = false;
  private readonly leaving = new AbortController();

  constructor(
    private readonly first: KeeperConnection,
    private size: WindowSize | null,
    private readonly reconnect: (size: WindowSize | null, signal: AbortSignal) => Promise<KeeperConnection>,
  ) {
    this.readOnly = size === null;
    this.stream = first.stream;
  }

  async run(listener: AttachmentListener): Promise<Ending> {
    for (
      let connection: KeeperConnection | undefined = this.first;
      connection;
      connection = await this.comeBack(listener)
    ) {
      const ending = await this.follow(connection, listener).finally(() => {
        this.stream = undefined;
        connection?.stream.destroy();
      });
      if (ending) return ending;
    }
    return { kind: "detached" };
  }

  write(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += MAX_INPUT_FRAME)
      this.send(encodeBytes(bytes.subarray(at, at + MAX_INPUT_FRAME)));
  }

  resize(size: WindowSize): void {
    if (this.readOnly) return;
    this.size = size;
    this.send(encodeMessage({ op: "resize", ...size }));
  }

  pause(): void {
    this.isPaused = true;
    this.stream?.pause();
  }

  unpause(): void {
    this.isPaused = false;
    this.stream?.resume();
  }

  detach(): void {
    this.leaving.abort();
  }

  private send(frame: Buffer): void {
    if (!this.readOnly && this.stream?.writable) this.stream.write(frame);
  }

  /** Delivers one connection's frames. Gives undefined if it was lost with the run possibly still ours. */
  private async follow(
    { answer, stream, decoder, early }: KeeperConnection,
    listener: AttachmentListener,
  ): Promise<Ending | undefined> {
    if (answer.kind === "exited") return toEnding(answer);
    if (answer.kind === "fenced") return { kind: "taken_over", by: answer.by ?? "another client" };
    if (answer.kind === "no_keyboard")
      return { kind: "exited", status: null, reason: "it went on to a headless turn", lastOutput: "" };
    const { signal } = this.leaving;
    this.stream = stream;
    const heartbeat = setInterval(() => this.send(encodeMessage({ op: "beat" })), HEARTBEAT_MS);
    let giveUp: NodeJS.Timeout | undefined;
    let leave = (): void => {};
    try {
      return await new Promise<Ending | undefined>((resolve, reject) => {
        const deliver = (read: () => KeeperFrame[]): void => {
          if (signal.aborted) return;
          try {
            for (const frame of read()) {
              if (frame.kind === "bytes") listener.output(frame.bytes);
              else if (frame.kind === "replay") listener.replay(frame.replay);
              else readEvent(frame.value, listener, resolve);
            }
          } catch (error) {
            reject(error);
          }
        };
        const lost = (): void => resolve(undefined);
        // The keeper closes in turn once it has read everything and freed the keyboard.
        leave = () => {
          if (this.readOnly) return lost();
          stream.resume().end();
          giveUp = setTimeout(lost, DETACH_WAIT_MS);
        };
        if (stream.destroyed) lost();
        if (signal.aborted) leave();
        signal.addEventListener("abort", leave);
        stream.on("data", (chunk: Buffer) => deliver(() => decoder.push(chunk)));
        stream.on("end", lost).on("close", lost);
        deliver(() => early);
        if (!this.isPaused) stream.resume();
      });
    } finally {
      clearInterval(heartbeat);
      clearTimeout(giveUp);
      signal.removeEventListener("abort", leave);
    }
  }

  /** A new connection, however long that takes; undefined once the user has detached. */
  private async comeBack(listener: AttachmentListener): Promise<KeeperConnection | undefined> {
    const { signal } = this.leaving;

    for (let attempt = 1; !signal.aborted; attempt++) {
      listener.reconnecting(attempt);
      if (signal.aborted) break;
      try {
        const connection = await this.reconnect(this.size, signal);
        if (connection.answer.kind !== "unknown") return connection;
        connection.stream.destroy();
      } catch (error) {
        if (!signal.aborted && !hasCode(error, "unreachable", "unknown_state")) throw error;
      }
      await delay(Math.min(MAX_BACKOFF_MS, 250 * 2 ** attempt), undefined, { signal }).catch(() => {});
    }
    return undefined;
  }
}

/** Events from newer keepers are passed over. */
function readEvent(value: unknown, listener: AttachmentListener, end: (ending: Ending | undefined) => void): void {
  const event = keeperEvent.safeParse(value).data;
  if (event?.event === "taken_over") end({ kind: "taken_over", by: event.by });
  else if (event?.event === "exited") end(toEnding(event));
  else if (event?.event === "lapsed") end(undefined);
  else if (event?.event === "resized") listener.resized?.(event);
}

/** A run that was stopped on purpose has not failed, whatever status the signal gave it. */
function toEnding({ status, reason, lastOutput, fault }: Exit): Ending {
  return { kind: "exited", status: fault ? status || null : 0, reason, lastOutput };
}
