import type { Command } from "commander";
import { describeOverlap, section } from "../../board/wording.js";
import { parseDurationMs } from "../../core/duration.js";
import { counted, plainText } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { reportHosts } from "../print/outcome.js";

interface Flags {
  since?: number;
  shareText?: boolean;
}

export function defineSync(command: Command): void {
  command
    .description("add the threads on your hosts to the board, with their subagents, edited files and usage")
    .argument("[host...]", "default: the added hosts and this machine")
    .option("--since <duration>", "only live threads and those changed within this long (default: 1d)", parseDurationMs)
    .option("--share-text", "also send prompts, replies, tool calls and their results")
    .action(action(sync));
}

async function sync({ api, out }: Context, hosts: string[], flags: Flags, command: Command): Promise<number> {
  const options = { hosts, sinceMs: flags.since, shareText: flags.shareText };
  const { database } = command.optsWithGlobals<{ database?: string }>();
  const { errors, ...synced } = await api.board.use({ database }, (board) => api.board.sync(board, options));
  if (!out.json) for (const warning of synced.warnings) out.warn(warning);
  const overlaps = section("New overlaps", synced.overlaps.map(describeOverlap));
  return reportHosts(out, synced, errors, () => plainText(`Synced ${counted(synced.sessions, "session")}.${overlaps}`));
}
