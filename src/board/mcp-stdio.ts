import { once } from "node:events";
import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { StdioServerTransport, serveStdio as serveMcp } from "@modelcontextprotocol/server/stdio";
import { inCurrentRepository } from "./current-repository.js";
import { createMcpServer, newAgentName } from "./mcp.js";
import type { Board } from "./operations/table.js";
import { BODY_BYTES } from "./operations/values.js";

/** Serves one MCP client until it closes stdin, and finishes the calls that it made before that. */
export async function serveStdio(board: Board, version: string): Promise<void> {
  const here = inCurrentRepository(board, { lists: false });
  let calls: Promise<unknown> = Promise.resolve();
  const tracked: Board = {
    call(name, input) {
      const call = here.call(name, input);
      calls = Promise.allSettled([calls, call]).then(() => {});
      return call;
    },
  };
  // The transport would abandon those calls if it saw its input end.
  const input = process.stdin.pipe(new PassThrough(), { end: false });
  const transport = new StdioServerTransport(input, process.stdout, { maxBufferSize: BODY_BYTES.entries });
  const agent = { name: newAgentName() };
  serveMcp(() => createMcpServer(tracked, version, agent), { transport });
  // It pauses its input when it closes by itself, as after a message that is too large.
  await Promise.race([finished(process.stdin), once(input, "pause")]);
  await nextTurn();
  await calls;
}
