import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { onTestFinished } from "vitest";
import { Broker, SILENT } from "../../src/broker/broker.js";
import { ClientState } from "../../src/broker/client-state.js";
import { untilAborted } from "../../src/core/abort.js";
import { setHostAdded } from "../../src/core/client-files.js";
import { MooringError } from "../../src/core/errors.js";
import type { Caller, CallOptions, Link } from "../../src/hosts/link.js";
import { LinkPool } from "../../src/hosts/pool.js";

// biome-ignore lint/suspicious/noExplicitAny: a test reads whichever parameters it needs.
type Handler = (params: any, link: FakeLink) => unknown;

/** A link whose helper is a table of functions. One that answers with a stream gives `{ reply, stream }`. */
export class FakeLink implements Link {
  readonly ready = Promise.resolve();
  readonly streams: Duplex[] = [];
  private readonly ended = new AbortController();

  constructor(
    readonly host: string,
    private readonly hosts: FakeHosts,
  ) {}

  get isOpen() {
    return !this.ended.signal.aborted;
  }

  async call(method: string, params: object, _schema: unknown, { signal }: CallOptions = {}) {
    this.ended.signal.throwIfAborted();
    this.hosts.requests.push({ host: this.host, method, params });
    const handler = this.hosts.handlers[method];
    if (!handler) throw new Error(`No answer to ${method}.`);
    return untilAborted(untilAborted((async () => handler(params, this))(), this.ended.signal), signal) as never;
  }

  async open(method: string, params: object, schema: unknown, options?: CallOptions) {
    const opened: { reply: never; stream: Duplex } = await this.call(method, params, schema, options);
    this.streams.push(opened.stream);
    return opened;
  }

  close() {
    this.ended.abort(new MooringError("unreachable", `The link to ${this.host} is lost.`));
    for (const stream of this.streams) stream.destroy(this.ended.signal.reason);
  }
}

/** Hosts for the unit tests of use cases, and a broker that has them added. */
export class FakeHosts {
  readonly links: FakeLink[] = [];
  readonly logins: (Caller & { host: string })[] = [];
  readonly requests: { host: string; method: string; params: object }[] = [];
  /** Replace it to hold a login up, or to fail it. */
  logIn: (host: string, caller: Caller) => unknown = () => {};
  readonly broker: Broker;

  constructor(
    readonly handlers: Record<string, Handler> = {},
    added: string[] = [],
  ) {
    const folder = mkdtempSync(join(tmpdir(), "mooring-"));
    const folders = { config: folder, data: folder, cache: folder };
    for (const host of added) setHostAdded(folders, host, true);
    const pool = new LinkPool(async (host, caller) => {
      this.logins.push({ ...caller, host });
      await untilAborted((async () => this.logIn(host, caller))(), caller.signal);
      const link = new FakeLink(host, this);
      this.links.push(link);
      return link;
    });
    this.broker = new Broker(new ClientState(folders, pool), SILENT);
    onTestFinished(() => {
      this.broker.state.close();
      rmSync(folder, { recursive: true });
    });
  }

  get linked(): string[] {
    return this.links.filter(({ isOpen }) => isOpen).map(({ host }) => host);
  }
}

/** A promise, and the function that resolves it. */
export function gate<T = void>() {
  let open = (_value: T) => {};
  const passed = new Promise<T>((resolve) => {
    open = resolve;
  });
  return { open, passed };
}
