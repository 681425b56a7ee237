import { inCurrentRepository } from "./current-repository.js";
import { createMcpServer, newAgentName } from "./mcp.js";
import type { Board } from "./operations/table.js";
import { BODY_BYTES } from "./operations/values.js";
import { serveUntilClosed } from "./stdio-transport.js";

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
  const agent = { name: newAgentName() };
  await serveUntilClosed(() => createMcpServer(tracked, version, agent), BODY_BYTES.entries);
  await calls;
}
