import type { Command } from "commander";
import { withBoard } from "../../board/connect.js";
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

async function sync({ broker, out }: Context, hosts: string[], flags: Flags, command: Command): Promise<number> {
  const { syncBoard } = await import("../../board/sync/sync.js");
  const options = { hosts, sinceMs: flags.since, shareText: flags.shareText };
  const { database } = command.optsWithGlobals<{ database?: string }>();
  const { errors, ...synced } = await withBoard(broker, { database }, (board) => syncBoard(broker, board, options));
  for (const warning of out.json ? [] : synced.warnings) out.warn(warning);
  const overlaps = section("New overlaps", synced.overlaps.map(describeOverlap));
  return reportHosts(out, synced, errors, () => plainText(`Synced ${counted(synced.sessions, "session")}.${overlaps}`));
}
