import type { BoardEvent, Claim, Item, Overlap, Session, Token } from "../../board/operations/records.js";
import { ago, describeEvent, nameHolder, timeLeft } from "../../board/wording.js";
import { type Column, renderTable } from "../print/table.js";

/** The repository gets a column only where the rows differ in it. */
function table<Row extends { repository: string | null }>(columns: Column<Row>[], rows: Row[]): string {
  const repository: Column<Row> = { heading: "REPOSITORY", cell: (row) => row.repository, minWidth: 12, cut: "start" };
  const mixed = rows.some((row) => row.repository !== rows[0]?.repository);
  return renderTable(mixed ? columns.toSpliced(1, 0, repository) : columns, rows);
}

const id: Column<{ id: number }> = { heading: "ID", cell: (row) => String(row.id) };

export function describeCost({ costUsd, costPartial }: Pick<Session, "costUsd" | "costPartial">): string | null {
  return costUsd === null ? null : `$${costUsd.toFixed(2)}${costPartial ? "+" : ""}`;
}

export function claimTable(claims: Claim[]): string {
  return table<Claim>(
    [
      id,
      { heading: "ITEM", cell: (claim) => claim.item },
      { heading: "BY", cell: nameHolder, minWidth: 16 },
      { heading: "CLAIMED", cell: (claim) => ago(claim.claimedAt), dropOrder: 1 },
      {
        heading: "LEFT",
        cell: (claim) => (claim.state === "active" ? timeLeft(claim) : claim.state.replace("_", " ")),
      },
      { heading: "NOTE", cell: (claim) => claim.note, minWidth: 10 },
    ],
    claims,
  );
}

export function itemTable(items: Item[]): string {
  return table<Item>(
    [
      { heading: "ITEM", cell: (item) => item.key },
      { heading: "TITLE", cell: (item) => item.title, minWidth: 20 },
      { heading: "OPENED", cell: (item) => item.openedAt && ago(item.openedAt), dropOrder: 1 },
      { heading: "BLOCKED BY", cell: (item) => item.blockedBy.join(", "), minWidth: 10 },
    ],
    items,
  );
}

export function sessionTable(sessions: Session[]): string {
  return table<Session>(
    [
      id,
      { heading: "STATE", cell: (session) => session.state },
      { heading: "PERSON", cell: (session) => session.person, minWidth: 10 },
      { heading: "HARNESS", cell: (session) => session.harness, dropOrder: 1 },
      { heading: "HOST", cell: (session) => session.host, minWidth: 8, dropOrder: 2 },
      { heading: "ITEM", cell: (session) => session.item, minWidth: 12 },
      { heading: "SEEN", cell: (session) => ago(session.lastSeenAt), dropOrder: 3 },
      { heading: "COST", cell: describeCost, dropOrder: 4 },
      {
        heading: "TITLE",
        cell: ({ parent, title }) => (parent ? `(of ${parent}) ${title ?? ""}` : title),
        minWidth: 20,
      },
    ],
    sessions,
  );
}

export function overlapTable(overlaps: Overlap[]): string {
  const side = (index: number): Column<Overlap> => ({
    heading: index ? "AND SESSION" : "SESSION",
    cell: ({ sessions: { [index]: one } }) => (one ? `${one.id} ${one.harness} on ${one.host ?? one.person}` : null),
    minWidth: 16,
  });
  return table<Overlap>(
    [
      { heading: "FILE", cell: (overlap) => overlap.path, minWidth: 20, cut: "start" },
      side(0),
      side(1),
      { heading: "FOUND", cell: (overlap) => ago(overlap.at), dropOrder: 1 },
    ],
    overlaps,
  );
}

export function eventTable(events: BoardEvent[]): string {
  return table<BoardEvent>(
    [id, { heading: "WHEN", cell: (event) => ago(event.at) }, { heading: "WHAT", cell: describeEvent, minWidth: 30 }],
    events,
  );
}

export function tokenTable(tokens: Token[]): string {
  return renderTable<Token>(
    [
      id,
      { heading: "PERSON", cell: (token) => token.person },
      { heading: "SCOPE", cell: (token) => token.scope },
      { heading: "REPOSITORY", cell: (token) => token.repository ?? "all", minWidth: 12, cut: "start" },
      { heading: "MADE", cell: (token) => ago(token.createdAt), dropOrder: 1 },
      { heading: "FOR", cell: ({ run, name }) => (run ? `run ${run.id} on ${run.host}` : name), minWidth: 12 },
    ],
    tokens,
  );
}
