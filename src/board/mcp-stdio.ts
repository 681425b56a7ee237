import { finished } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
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
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: BODY_BYTES.entries });
  const closed = new Promise<void>((resolve) => {
    transport.onclose = resolve;
  });
  await createMcpServer(tracked, version, newAgentName()).connect(transport);
  await Promise.race([finished(process.stdin), closed]);
  await nextTurn();
  await calls;
}
