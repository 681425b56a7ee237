import type { Duplex } from "node:stream";
import type { AttachmentListener, Ending } from "../../core/attachment.js";
import { type Exit, type Grant, keeperEvent } from "../../protocol/keeper.js";
import { encodeBytes, encodeMessage, encodeReceipt, type KeeperDecoder, type KeeperFrame } from "./frames.js";
import { Playback } from "./playback.js";
import { Receipts } from "./receipts.js";

/** One connection to a keeper, just after its answer. */
export interface KeeperConnection {
  answer: Grant;
  stream: Duplex;
  decoder: KeeperDecoder;
  /** Frames that came together with the answer. */
  early: KeeperFrame[];
}

const HEARTBEAT_MS = 5000;
/** A keeper takes a frame only when it is whole, and progress is told by the frame. */
const MAX_INPUT_FRAME = 8192;
/** How long a detach waits for keys. For more input than FEW_BYTES it waits as long as the link lasts. */
const DETACH_WAIT_MS = 1000;
const FEW_BYTES = 4096;
const PROGRESS_MS = 250;

/** The part of an attachment that one connection lasts for. */
export class Visit {
  threadId: string | undefined;
  private state: "staying" | "leaving" | "sending" = "staying";
  /** Input with no receipt. Keepers of the first release give none. */
  private unsentBytes = 0;
  private readonly receipts = new Receipts((count) => this.send(encodeReceipt(count)));
  private isOver = false;
  private listener: AttachmentListener | undefined;
  private readonly timers: NodeJS.Timeout[] = [];
  private end: (ending: Ending | undefined) => void = () => {};
  private readonly ended = new Promise<Ending | undefined>((resolve) => {
    this.end = resolve;
  });

  constructor(
    private readonly connection: KeeperConnection,
    private readonly readOnly: boolean,
  ) {}

  /** Delivers the connection's frames. Gives undefined if it was lost with the run possibly still ours. */
  async follow(listener: AttachmentListener, isPaused: boolean): Promise<Ending | undefined> {
    const playback = new Playback(listener);
    this.listener = listener;
    try {
      return endingOf(this.connection.answer) ?? (await this.listen(playback, isPaused));
    } finally {
      this.isOver = true;
      for (const timer of this.timers) clearTimeout(timer);
      this.receipts.stop();
      this.connection.stream.destroy();
      playback.release();
    }
  }

  type(bytes: Uint8Array): void {
    if (!this.connection.stream.writable) return;
    this.unsentBytes += bytes.length;
    for (let at = 0; at < bytes.length; at += MAX_INPUT_FRAME)
      this.send(encodeBytes(bytes.subarray(at, at + MAX_INPUT_FRAME)));
  }

  tell(message: object): void {
    this.send(encodeMessage(message));
  }

  setPaused(isPaused: boolean): void {
    if (!this.listener || this.state !== "staying") return;
    if (isPaused) this.connection.stream.pause();
    else this.connection.stream.resume();
  }

  /** The keeper closes in turn, once it has read everything and freed the keyboard. A second call gives up a paste. */
  leave(): void {
    if (this.state === "sending" || this.readOnly) this.lose();
    if (this.state !== "staying") return;
    this.state = this.unsentBytes > FEW_BYTES ? "sending" : "leaving";
    this.connection.stream.resume().end();
    const tellProgress = (): void => this.listener?.sending?.(this.unsentBytes);
    this.timers.push(
      this.state === "sending" ? setInterval(tellProgress, PROGRESS_MS) : setTimeout(() => this.lose(), DETACH_WAIT_MS),
    );
  }

  private listen(playback: Playback, isPaused: boolean): Promise<Ending | undefined> {
    const { stream, decoder, early } = this.connection;
    if (!this.readOnly) this.timers.push(setInterval(() => this.tell({ op: "beat" }), HEARTBEAT_MS));
    return new Promise((resolve, reject) => {
      const deliver = (read: () => KeeperFrame[]): void => {
        if (this.isOver) return;
        try {
          for (const frame of read()) this.take(frame, playback);
          this.receipts.note(decoder.total);
        } catch (error) {
          reject(error);
        }
      };
      void this.ended.then(resolve);
      if (stream.destroyed) this.lose();
      stream.on("data", (chunk: Buffer) => deliver(() => decoder.push(chunk)));
      stream.on("end", () => this.end(undefined)).on("close", () => this.lose());
      this.setPaused(isPaused);
      deliver(() => early);
    });
  }

  private take(frame: KeeperFrame, playback: Playback): void {
    if (frame.kind === "receipt") this.unsentBytes = Math.max(0, this.unsentBytes - frame.count);
    else if (frame.kind === "message") this.readEvent(frame.value, playback);
    else if (this.state !== "staying") return;
    else if (frame.kind === "bytes") playback.output(frame.bytes);
    else if (frame.kind === "replay") playback.replay(frame.replay);
    else playback.wholePiece(frame.piece);
  }

  /** Events from newer keepers are passed over. */
  private readEvent(value: unknown, playback: Playback): void {
    const event = keeperEvent.safeParse(value).data;
    if (event?.event === "thread") this.threadId = event.id;
    else if (event?.event === "lapsed") this.lose();
    else if (this.state === "leaving") return;
    else if (event?.event === "taken_over") this.end({ kind: "taken_over", by: event.by });
    else if (event?.event === "exited") this.end(toEnding(event));
    else if (event?.event === "resized") playback.resized(event);
  }

  private lose(): void {
    const { unsentBytes } = this;
    this.end(this.state === "sending" && unsentBytes > 0 ? { kind: "detached", unsentBytes } : undefined);
  }

  private send(frame: Buffer): void {
    if (this.connection.stream.writable) this.connection.stream.write(frame);
  }
}

/** For an answer that ends the attachment before it has begun. */
function endingOf(answer: Grant): Ending | undefined {
  if (answer.kind === "exited") return toEnding(answer);
  if (answer.kind === "fenced") return { kind: "taken_over", by: answer.by ?? "another client" };
  if (answer.kind !== "no_keyboard") return undefined;
  return { kind: "exited", status: null, reason: "it went on to a headless turn", lastOutput: "" };
}

/** A run that was stopped on purpose has not failed, whatever status the signal gave it. */
function toEnding({ status, reason, lastOutput, fault }: Exit): Ending {
  return { kind: "exited", status: fault ? status || null : 0, reason, lastOutput };
}
