import * as sessionless from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { type AppOptions, createApp } from "../../../src/board/http/app.js";
import type { Board, Input } from "../../../src/board/operations/table.js";
import { RemoteBoard } from "../../../src/board/remote.js";
import { BoardService } from "../../../src/board/service.js";
import { MooringError } from "../../../src/core/errors.js";

export const WAYS = ["direct", "REST", "MCP"] as const;
export type Way = (typeof WAYS)[number];

export const WEB = "github.com/acme/web";
export const API = "github.com/acme/api";
const ADDRESS = "http://board.invalid";

/** A board in this process, with a clock that the test moves. Requests go straight to its handler, through no socket. */
export class Rig {
  now = Date.parse("2030-01-01T09:00:00Z");
  /** What the server would have logged. */
  readonly failures: unknown[] = [];
  service!: BoardService;
  /** The embedded board's user. */
  admin!: Board;
  private app!: ReturnType<typeof createApp>;

  private constructor(private readonly way: Way) {}

  static async open(database: string, way: Way, options: Partial<AppOptions> = {}): Promise<Rig> {
    const rig = new Rig(way);
    const prices = { priced: { input: 3, output: 15, cache_read: 0.5, cache_write: 4 } };
    rig.service = await BoardService.open({ database, prices, clock: () => rig.now });
    rig.admin = rig.service.asLocalUser("root");
    const log = (error: unknown) => rig.failures.push(error);
    rig.app = createApp(rig.service, { version: "0", origins: [], requestsPerMinute: 1e6, log, ...options });
    return rig;
  }

  readonly fetch: typeof fetch = async (url, init) =>
    this.app.fetch(new Request(new URL(String(url), ADDRESS), init), { incoming: { socket: {} } });

  pass(minutes: number): void {
    this.now += minutes * 60_000;
  }

  /** The time some minutes from now, as the board writes it. */
  in(minutes: number): string {
    return new Date(this.now + minutes * 60_000).toISOString();
  }

  async secret(terms: Input<"create_token">): Promise<string> {
    return (await this.admin.call("create_token", terms)).secret;
  }

  async person(person: string, terms: Input<"create_token"> = {}): Promise<Board> {
    return this.connect(await this.secret({ person, ...terms }));
  }

  rest(secret: string): Board {
    return new RemoteBoard(ADDRESS, secret, { fetch: this.fetch });
  }

  async mcp(secret: string): Promise<Client> {
    const client = new Client({ name: "test", version: "0" });
    const requestInit = { headers: { authorization: `Bearer ${secret}` } };
    await client.connect(
      new StreamableHTTPClientTransport(new URL("/mcp", ADDRESS), { fetch: this.fetch, requestInit }),
    );
    return client;
  }

  /** A client that speaks only the revision 2026-07-28. */
  async sessionlessMcp(secret: string): Promise<sessionless.Client> {
    const client = new sessionless.Client(
      { name: "test", version: "0" },
      { versionNegotiation: { mode: { pin: "2026-07-28" } } },
    );
    const requestInit = { headers: { authorization: `Bearer ${secret}` } };
    await client.connect(
      new sessionless.StreamableHTTPClientTransport(new URL("/mcp", ADDRESS), { fetch: this.fetch, requestInit }),
    );
    return client;
  }

  async connect(secret: string): Promise<Board> {
    if (this.way === "REST") return this.rest(secret);
    if (this.way === "MCP") return throughTools(await this.mcp(secret));
    const caller = await this.service.authenticate(secret);
    if (!caller) throw new Error("The token was refused");
    return this.service.as(caller);
  }
}

export function throughTools(client: Client): Board {
  return {
    async call(name, input) {
      const { isError, content, structuredContent } = await client.callTool({ name, arguments: input });
      if (!isError) return structuredContent as never;
      const text = (content as { text: string }[])[0]?.text ?? "";
      // The SDK checks a tool's input itself, and words the refusal its own way.
      if (text.includes("Input validation error")) throw new MooringError("bad_usage", text);
      const { code, message, hint } = JSON.parse(text).error;
      throw new MooringError(code, message, hint);
    },
  };
}
