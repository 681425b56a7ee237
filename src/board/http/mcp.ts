import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { createMcpServer, newAgentName } from "../mcp.js";
import type { Board } from "../operations/table.js";

/** Keeps no state, so any server can answer any request. `run` is the one that the caller's token was made for. */
export async function answerMcp(
  request: Request,
  parsedBody: object,
  { board, run }: { board: Board; run: string | null },
  version: string,
): Promise<Response> {
  if (await isLegacyRequest(request, parsedBody)) return answerWithSession(request, parsedBody, board, version);
  const handler = createMcpHandler(() => createMcpServer(board, version, run ? { name: run } : "named by caller"), {
    legacy: "reject",
    maxSubscriptions: 0,
  });
  return handler.fetch(request, { parsedBody });
}

/** For the revisions before 2026-07-28. The session id that a client sends back only names its agent. */
async function answerWithSession(
  request: Request,
  parsedBody: object,
  board: Board,
  version: string,
): Promise<Response> {
  const name = request.headers.get("mcp-session-id") ?? undefined;
  const server = createMcpServer(board, version, { name });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    const response = await transport.handleRequest(request, { parsedBody });
    response.headers.set("mcp-session-id", name ?? newAgentName());
    return response;
  } finally {
    await server.close();
  }
}
