import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { eventually } from "../eventually.js";
import { anthropic } from "./anthropic.js";
import { TOKENS, type Wire } from "./format.js";
import { gemini } from "./gemini.js";
import { chat, responses } from "./openai.js";
import { type Conversation, decide, findHolds, findMarks } from "./script.js";

export const MOCK_PORT = 8900;
export const MOCK_URL = `http://127.0.0.1:${MOCK_PORT}`;

export interface ModelRequest extends Conversation {
  format: string;
  /** The MARK_ words of the prompts, oldest first: the history that the harness sent. */
  marks: string[];
  headers: IncomingHttpHeaders;
  body: Wire;
}

/** The model of one host. It answers `SEEN[MARK_a,MARK_b]` and follows the directives of `ask`. */
export class MockModel {
  /** What each reply reports as the size of its request. */
  inputTokens = TOKENS.input;
  /** Ends each reply that is text. */
  padding = "";
  readonly #requests: ModelRequest[] = [];
  readonly #released = new Set<string>();
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch((error) => sendJson(response, { error: { message: String(error) } }, 400));
  });

  async listen(socket: string): Promise<void> {
    await once(this.#server.listen(socket).unref(), "listening");
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** Every request for a completion so far, side requests included. */
  requests(): ModelRequest[] {
    return [...this.#requests];
  }

  /** Waits for the first request that passes a check, or for the first turn whose prompts contain some text. */
  waitForRequest(wanted: string | ((request: ModelRequest) => boolean)): Promise<ModelRequest> {
    const matches =
      typeof wanted === "string"
        ? (request: ModelRequest) => isTurn(request) && request.prompts.some((prompt) => prompt.includes(wanted))
        : wanted;
    return eventually(() => {
      const found = this.#requests.find(matches);
      if (found) return found;
      const seen = this.#requests.map(({ prompts }) => prompts.at(-1)?.slice(0, 200));
      throw new Error(`No request matched ${wanted}. The last prompt of each was:\n${seen.join("\n")}`);
    });
  }

  /** Lets the turns held by `ask.hold(name)` finish, now and from now on. */
  release(name: string): void {
    this.#released.add(name);
    this.#server.emit("released");
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.split("?")[0] ?? "";
    const raw = await text(request);
    const format = [anthropic, responses, chat, gemini].find((candidate) => candidate.path.test(path));
    if (!format) return serveOther(path, response);
    const body = JSON.parse(raw);
    const conversation = format.read(body);
    const marks = findMarks(conversation.prompts);
    this.#requests.push({ ...conversation, format: format.name, marks, headers: request.headers, body });
    const reply = decide(conversation);
    const padded = "text" in reply && !conversation.wantsTitle ? { text: reply.text + this.padding } : reply;
    const { whole, events } = format.write(padded, body.model ?? "mock-model", { ...TOKENS, input: this.inputTokens });
    while (findHolds(conversation).some((name) => !this.#released.has(name))) await once(this.#server, "released");
    if (!body.stream && !path.includes(":stream")) return sendJson(response, whole);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(encodeEvent).join(""));
  }
}

function isTurn({ tools, wantsTitle }: ModelRequest): boolean {
  return !wantsTitle && tools.some(({ name }) => name !== "session_title");
}

function encodeEvent(event: object | string): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}

function serveOther(path: string, response: ServerResponse): void {
  if (/count_?tokens$/i.test(path)) {
    sendJson(response, { input_tokens: TOKENS.input, totalTokens: TOKENS.input });
  } else if (path.endsWith("/models")) {
    sendJson(response, { object: "list", data: [{ id: "mock", object: "model", created: 0, owned_by: "lab" }] });
  } else {
    sendJson(response, { error: { message: `The mock model has no ${path}` } }, 404);
  }
}

function sendJson(response: ServerResponse, document: object, status = 200): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(document));
}
