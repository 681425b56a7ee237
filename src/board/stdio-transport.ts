import { once } from "node:events";
import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";

/** Serves one MCP client, and resolves when it has closed stdin. Calls that are under way then are still answered. */
export async function serveUntilClosed(createServer: () => McpServer, maxMessageBytes: number): Promise<void> {
  // The transport would abandon those calls if it saw its input end.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: maxMessageBytes });
  serveStdio(createServer, { transport });
  // It pauses its input when it closes by itself, as after a message that is too large.
  await Promise.race([finished(process.stdin), once(input, "pause")]);
  await nextTurn();
}
