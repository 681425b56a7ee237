import { type Command, Option } from "commander";
import { inCurrentRepository } from "../../board/current-repository.js";
import type { Board } from "../../board/operations/table.js";
import { plainText } from "../../core/text.js";
import { action, type Context } from "../context.js";
import * as tables from "./tables.js";

const ROWS = 20;

interface Flags {
  repo?: string;
  allRepos?: boolean;
}

/** Gives `board` the subcommand that runs when none is named. */
export function defineShow(board: Command): void {
  const command = board
    .command("show", { isDefault: true })
    .description("show the claims, open items, sessions and overlaps of the moment (the default)")
    .option("--repo <remote>", "the repository's git remote, in any spelling")
    .addOption(new Option("--all-repos", "across all repositories").conflicts("repo"))
    .action(action(show));
  // Commander would pass a misspelt subcommand to the default one, as an argument too many.
  board.helpCommand(true).hook("preSubcommand", (_, chosen) => {
    const [word = "show"] = board.args;
    const isMisspelt = chosen === command && word !== "show" && !word.startsWith("-");
    if (isMisspelt) (board as Command & { unknownCommand(): never }).unknownCommand();
  });
}

async function show({ api, out }: Context, flags: Flags, command: Command): Promise<void> {
  const { database } = command.optsWithGlobals<{ database?: string }>();
  const { more, ...shown } = await api.board.use({ database }, (board) =>
    readBoard(flags.allRepos ? board : inCurrentRepository(board, { lists: true }), flags.repo),
  );
  const sections = [
    section("Claims", shown.claims, tables.claimTable),
    section("Open items", shown.items, tables.itemTable),
    section("Sessions", shown.sessions, tables.sessionTable),
    section("Overlaps", shown.overlaps, tables.overlapTable),
  ].filter(Boolean);
  out.result({ ...shown, more }, () => plainText(sections.join("\n\n")));
  if (out.json) return;
  if (!sections.length) out.note("Nothing is on the board. To add the threads on your hosts: mooring board sync");
  for (const list of more) out.note(`There are more: mooring board ${list}`);
}

/** `more` names the lists that go on. */
async function readBoard(board: Board, repository: string | undefined) {
  const page = { repository, limit: ROWS };
  const [claims, items, active, idle, overlaps] = await Promise.all([
    board.call("list_claims", page),
    board.call("list_items", page),
    board.call("list_sessions", { ...page, state: "active" }),
    board.call("list_sessions", { ...page, state: "idle" }),
    board.call("list_overlaps", page),
  ]);
  const next = { claims: claims.next, items: items.next, sessions: active.next ?? idle.next, overlaps: overlaps.next };
  return {
    claims: claims.claims,
    items: items.items,
    sessions: [...active.sessions, ...idle.sessions],
    overlaps: overlaps.overlaps,
    more: Object.entries(next).flatMap(([list, cursor]) => (cursor ? list : [])),
  };
}

function section<Row>(heading: string, rows: Row[], table: (rows: Row[]) => string): string {
  return rows.length ? `${heading}:\n${table(rows)}` : "";
}
