import type { Command } from "commander";
import { action } from "../context.js";

export function define(command: Command): void {
  command
    .description("offer the board to an agent as MCP tools, on stdin and stdout")
    .addHelpText(
      "after",
      `
Examples:
  claude mcp add board -- mooring mcp
  codex mcp add board -- mooring mcp`,
    )
    .action(
      action(async ({ api }) => {
        const { serveStdio } = await import("../../board/mcp-stdio.js");
        await api.board.use({}, (board) => serveStdio(board, command.parent?.version() ?? ""));
      }),
    );
}
