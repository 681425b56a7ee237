import type { Duplex, Readable } from "node:stream";
import {
  type CallMethod,
  type Line,
  type LinesMethod,
  loadLineSchema,
  loadReplySchema,
  type Method,
  type Params,
  type Reply,
  type StreamMethod,
} from "../protocol/table.js";
import type { Caller, Link } from "./link.js";
import type { SharedLink } from "./shared-link.js";
import { type Changes, Watcher } from "./watcher.js";

export interface RequestOptions {
  /** Gives up with `unreachable` when the reply takes longer. Without it only a silent link ends the wait. */
  timeoutMs?: number;
  /** The host is likely to ask for the helper's upload, which then does not wait for the reply's schema to load. */
  isFirstContact?: boolean;
}

export interface Opened<M extends Method> {
  reply: Reply<M>;
  stream: Duplex;
}

/** One caller's requests to one helper process, typed by `src/protocol`. They fail once its link is lost. */
export class Helper {
  readonly host: string;

  constructor(
    private readonly link: Link,
    private readonly shared: SharedLink,
    private readonly caller: Caller,
  ) {
    this.host = link.host;
  }

  async ask<M extends CallMethod>(method: M, params: Params<M>, options: RequestOptions = {}): Promise<Reply<M>> {
    const { signal } = this.caller;
    return this.link.call(method, params, this.loadSchema(method, options), { ...options, signal });
  }

  /** The link counts as used until the stream closes. The caller's signal destroys the stream. */
  async open<M extends StreamMethod>(method: M, params: Params<M>, options: RequestOptions = {}): Promise<Opened<M>> {
    const { signal } = this.caller;
    const opened = await this.link.open(method, params, this.loadSchema(method, options), { ...options, signal });
    this.hold(opened.stream);
    return opened;
  }

  /** The lines of a stream that `open` gave for `method`. Leaving the loop early closes the stream. */
  async *readLines<M extends LinesMethod>(method: M, stream: Readable, maxBytes?: number): AsyncIterable<Line<M>> {
    const [schema, { readJsonLines }] = await Promise.all([loadLineSchema(method), import("./wire/json-lines.js")]);
    yield* readJsonLines(stream, schema, maxBytes);
  }

  /** Yields at once, and whenever something live has changed on the host. All callers share one stream. */
  changes(): Changes {
    const { link } = this;
    this.shared.watcher ??= new Watcher(async (signal) => {
      const method = "activity.follow";
      return (await link.open(method, {}, loadReplySchema(method), { signal })).stream;
    });
    return this.hold(this.shared.watcher.subscribe());
  }

  private async loadSchema<M extends Method>(method: M, { isFirstContact }: RequestOptions) {
    // Either way the request is sent first, so that the schema loads while the host works.
    await (isFirstContact ? this.link.ready : undefined);
    return loadReplySchema(method);
  }

  private hold<Stream extends Readable>(stream: Stream): Stream {
    if (stream.destroyed) return stream;
    const { signal } = this.caller;
    const release = this.shared.retain(this.caller);
    const abort = (): unknown => stream.destroy(signal?.reason);
    // Whoever reads the stream learns of a failure there. One that comes before the reading must not be fatal.
    stream.on("error", () => {});
    stream.on("close", () => {
      signal?.removeEventListener("abort", abort);
      release();
    });
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
    return stream;
  }
}
