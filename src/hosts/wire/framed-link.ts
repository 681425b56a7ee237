import type { Duplex } from "node:stream";
import type { ZodType } from "zod";
import { MooringError } from "../../core/errors.js";
import type { CallOptions, Link, LinkOptions } from "../link.js";
import type { Channel } from "../transports/channel.js";
import { encodeFrame, type Frame, FrameReader, Kind, MAX_PAYLOAD_BYTES, ProtocolError } from "./frames.js";
import { Handshake } from "./handshake.js";
import { LinkStream } from "./link-stream.js";
import { parseFailure, parseReply } from "./replies.js";

// Silence is counted in ticks, not read from a clock, so time that the client spent suspended or starved is left out.
const TICK_MS = 2000;
const SILENT_TICKS = 6;
/** Until the helper runs nobody sends heartbeats, and an upload may be under way. */
const SILENT_TICKS_AT_START = 30;

interface Answer {
  payload: Buffer;
  stream?: Duplex;
}

/** Requests and streams over one channel. Requests may be made once `started`, before the helper has answered. */
export class FramedLink implements Link {
  /** Resolves when the login shell has run the start command. */
  readonly started: Promise<void>;
  readonly ready: Promise<void>;

  readonly #handshake: Handshake;
  readonly #frames = new FrameReader();
  readonly #requests = new Map<number, (outcome: Answer | Error) => void>();
  readonly #streams = new Map<number, LinkStream>();
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS).unref();
  #onEnd: (failure: MooringError) => void = () => {};
  #failure: MooringError | undefined;
  #silentTicks = 0;
  #lastId = 0;

  constructor(
    readonly host: string,
    private readonly channel: Channel,
    private readonly options: Pick<LinkOptions, "trace">,
  ) {
    this.#handshake = new Handshake(host, channel, options.trace);
    const ended = new Promise<MooringError>((resolve) => {
      this.#onEnd = resolve;
    });

    this.ready = Promise.race([this.#handshake.helperStarted, ended.then(() => {})]);
    this.started = Promise.race([this.#handshake.shellStarted, ended.then((failure) => Promise.reject(failure))]);
    channel.output.on("data", (chunk: Buffer) => this.#receive(chunk));
    void channel.ended.then((ending) => this.#end(this.#handshake.explain(ending)));
  }

  get isOpen(): boolean {
    return !this.#failure;
  }

  async call<T>(
    method: string,
    params: object,
    reply: ZodType<T> | Promise<ZodType<T>>,
    options?: CallOptions,
  ): Promise<T> {
    const { payload, stream } = await this.#request(method, params, options);
    stream?.destroy();
    return parseReply(payload, await reply, `The answer of ${this.host} to ${method}`);
  }

  async open<T>(
    method: string,
    params: object,
    reply: ZodType<T> | Promise<ZodType<T>>,
    options?: CallOptions,
  ): Promise<{ reply: T; stream: Duplex }> {
    const { payload, stream } = await this.#request(method, params, options);
    const what = `The answer of ${this.host} to ${method}`;
    if (!stream) throw new MooringError("failed", `${what} has no stream.`);
    try {
      return { reply: parseReply(payload, await reply, what), stream };
    } catch (error) {
      stream.destroy();
      throw error;
    }
  }

  close(): void {
    this.#end(new MooringError("unreachable", `The link to ${this.host} was closed.`), "close");
  }

  #request(method: string, params: object, { signal, timeoutMs }: CallOptions = {}): Promise<Answer> {
    signal?.throwIfAborted();
    if (this.#failure) throw this.#failure;
    const request = Buffer.from(JSON.stringify({ method, params }));
    if (request.length > MAX_PAYLOAD_BYTES) {
      throw new MooringError("too_large", `The request ${method} is over the limit of ${MAX_PAYLOAD_BYTES >> 20} MiB.`);
    }
    const id = ++this.#lastId;
    const startedAt = Date.now();
    return new Promise((resolve, reject) => {
      const forget = (): void => {
        this.#requests.delete(id);
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      };
      const giveUp = (reason: unknown): void => {
        forget();
        reject(reason);
      };
      const abort = (): void => giveUp(signal?.reason);
      const late = (): void =>
        giveUp(new MooringError("unreachable", `${this.host} did not answer ${method} in time.`));
      const timer = timeoutMs === undefined ? undefined : setTimeout(late, timeoutMs);
      signal?.addEventListener("abort", abort);
      this.#requests.set(id, (outcome) => {
        this.options.trace(`${this.host}: ${method} took ${Date.now() - startedAt} ms`);
        if (outcome instanceof Error) return giveUp(outcome);
        forget();
        resolve(outcome);
      });
      this.#send(Kind.call, id, request);
    });
  }

  #send(kind: number, id: number, payload?: Buffer): void {
    if (!this.#failure) this.channel.input.write(encodeFrame(kind, id, payload));
  }

  #receive(chunk: Buffer): void {
    this.#silentTicks = 0;
    if (this.#failure) return;
    try {
      const framed = this.#handshake.done ? chunk : this.#handshake.read(chunk);
      for (const frame of this.#frames.read(framed)) this.#route(frame);
    } catch (error) {
      if (error instanceof MooringError) this.#end(error);
      else if (error instanceof ProtocolError) {
        this.#end(new MooringError("unreachable", `The link to ${this.host} is garbled: ${error.message}.`));
      } else throw error;
    }
  }

  #route({ kind, id, payload }: Frame): void {
    const answer = this.#requests.get(id);
    const stream = this.#streams.get(id);
    if (kind === Kind.reply) {
      answer?.({ payload });
    } else if (kind === Kind.opened) {
      if (answer) answer({ payload, stream: this.#addStream(id) });
      else this.#send(Kind.close, id);
    } else if (kind === Kind.failed) {
      if (answer) answer(parseFailure(payload, this.host, this.options.trace));
      else stream?.release(parseFailure(payload, this.host, this.options.trace));
    } else if (kind === Kind.close) {
      stream?.release(new MooringError("unreachable", `${this.host} closed a stream early.`));
    } else {
      stream?.receive(kind, payload);
    }
  }

  #addStream(id: number): LinkStream {
    const stream = new LinkStream(
      (kind, payload) => this.#send(kind, id, payload),
      () => this.#streams.delete(id),
    );
    this.#streams.set(id, stream);
    return stream;
  }

  #tick(): void {
    if (!this.#handshake.begun) return;
    if (++this.#silentTicks <= (this.#handshake.done ? SILENT_TICKS : SILENT_TICKS_AT_START)) {
      this.#send(Kind.heartbeat, 0);
    } else {
      this.#end(
        new MooringError("unreachable", `${this.host} stopped answering.`, "Check the network, then try again."),
      );
    }
  }

  #end(failure: MooringError, how: "close" | "abort" = "abort"): void {
    if (this.#failure) return;
    this.#failure = failure;
    clearInterval(this.#ticker);
    this.channel[how]();
    for (const answer of this.#requests.values()) answer(failure);
    for (const stream of this.#streams.values()) stream.release(failure);
    this.#onEnd(failure);
  }
}
