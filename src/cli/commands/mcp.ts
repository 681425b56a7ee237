import { type Command, InvalidArgumentError } from "commander";
import { MooringError } from "../../core/errors.js";
import { action, type Context } from "../context.js";

interface Flags {
  agents?: boolean;
  maxStarts?: number;
}

const DEFAULT_STARTS = 5;

const EXAMPLES = `
With --agents, the agent may list, search and read every thread and see its diff. It may start agents, and prompt and
stop only those. It cannot answer, delete or take over.

Examples:
  claude mcp add board -- mooring mcp
  codex mcp add board -- mooring mcp
  claude mcp add agents -- mooring mcp --agents --max-starts 3`;

export function define(command: Command): void {
  command
    .description("offer the board, or your other agents, to an agent as MCP tools, on stdin and stdout")
    .option("--agents", "offer tools to read, start and prompt agents, instead of the board")
    .option("--max-starts <n>", `how many agents it may start in all (default: ${DEFAULT_STARTS})`, parseStarts)
    .addHelpText("after", EXAMPLES)
    .action(action(serve));
}

async function serve({ api }: Context, { agents, maxStarts }: Flags, command: Command): Promise<void> {
  const version = command.parent?.version() ?? "";
  if (agents) return (await import("../../mcp/server.js")).serveAgents(api, version, maxStarts ?? DEFAULT_STARTS);
  if (maxStarts !== undefined) throw new MooringError("bad_usage", "--max-starts needs --agents.");
  const { serveStdio } = await import("../../board/mcp-stdio.js");
  await api.board.use({}, (board) => serveStdio(board, version));
}

function parseStarts(text: string): number {
  if (!/^\d{1,3}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 0 to 999.");
  return Number(text);
}
