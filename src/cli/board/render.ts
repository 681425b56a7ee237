import type { Session } from "../../board/operations/records.js";
import type { OperationName, Result } from "../../board/operations/table.js";
import * as words from "../../board/wording.js";
import { counted, oneLine } from "../../core/text.js";
import * as tables from "./tables.js";

/** `text` is data, for stdout; `note` is for stderr. */
type Rendered = string | { text?: string; note: string };

function list<Row>(rows: Row[], table: (rows: Row[]) => string, none: string): Rendered {
  return rows.length ? table(rows) : { note: none };
}

function sessionState({ id, state, repository }: Session): string {
  return `Session ${id} in ${repository} ${state === "ended" ? "has ended" : `is ${state}`}.`;
}

function showSession({ session, subagents, touched }: Result<"get_session">): string {
  const facts = {
    title: session.title && oneLine(session.title),
    person: session.person,
    harness: `${session.harness} ${session.harnessId}`,
    host: session.host,
    parent: session.parent,
    item: session.item,
    branch: session.branch,
    head: session.head,
    "pull request": session.pullRequest,
    started: words.ago(session.startedAt),
    "last seen": words.ago(session.lastSeenAt),
    "ended by": session.endedBy,
    entries: session.entries,
    cost: tables.describeCost(session),
  };
  const tree = (parent: number): string[] =>
    subagents
      .filter((one) => one.parent === parent)
      .flatMap(({ id, state, title }) => [
        `${id} ${state} ${oneLine(title ?? "")}`,
        ...tree(id).map((line) => `  ${line}`),
      ]);
  const usage = session.usage.map(
    (one) =>
      `${one.model}: ${one.inputTokens} in, ${one.outputTokens} out, ` +
      `${one.cacheReadTokens} cache read, ${one.cacheWriteTokens} cache write`,
  );
  return [
    sessionState(session),
    ...Object.entries(facts).map(([name, value]) => (value ? `\n  ${`${name}:`.padEnd(14)}${value}` : "")),
    words.section("Result", session.result ? [session.result] : []),
    words.section("Tokens", usage),
    words.section("Subagents", tree(session.id)),
    words.section("Files", touched.files),
    words.section("Commits", touched.commits),
    words.section("Branches", touched.branches),
    words.section("Pull requests", touched.pullRequests),
    words.section("Items", touched.items),
  ].join("");
}

function showEntries(entries: Result<"list_entries">["entries"]): string {
  const show = ({ sequence, kind, name, at, text }: (typeof entries)[number]) =>
    `${sequence} ${kind.replace("_", " ")}${name ? ` ${name}` : ""}, ${words.ago(at)}\n${text.replace(/^/gm, "  ")}`;
  return entries.map(show).join("\n\n");
}

export const renderers: { [Name in OperationName]?: (result: Result<Name>) => Rendered } = {
  claim_item: ({ claim, renewed, item, others, handOffs }) =>
    `${renewed ? "Renewed the claim on" : "Claimed"} ${words.nameItem(item)} in ${item.repository} for ${words.timeLeft(claim)}.` +
    words.section("Also claimed by", others.map(words.describeClaim)) +
    words.section("Handed off by", handOffs.map(words.describeHandOff)),
  list_claims: ({ claims }) => list(claims, tables.claimTable, "No claims."),
  release_claim: ({ claim }) =>
    claim ? `Released the claim of ${words.nameHolder(claim)} on ${claim.item}.` : "There is no such claim to release.",
  hand_off_claim: ({ claim }) => `Handed off ${claim.item}. The next claim will see your note.`,
  get_work: words.describeWork,
  open_item: ({ item }) => words.describeItem(item) + words.section("Blocked by", item.blockedBy),
  close_item: ({ item, claims }) =>
    `Closed ${words.nameItem(item)}.${words.section("That ended the claims of", claims.map(words.nameHolder))}`,
  list_items: ({ items }) => list(items, tables.itemTable, "No items."),

  start_session: ({ session, created }) =>
    created ? `Started session ${session.id} in ${session.repository}.` : sessionState(session),
  update_session: ({ session }) => sessionState(session),
  end_session: ({ session }) => sessionState(session),
  get_session: showSession,
  list_sessions: ({ sessions }) =>
    list(sessions, tables.sessionTable, "No sessions. To add the threads on your hosts: mooring board sync"),
  add_entries: ({ recorded, overlaps }) =>
    (recorded ? `Recorded ${counted(recorded, "entry", "entries")}.` : "Reported.") +
    words.section("New overlaps", overlaps.map(words.describeOverlap)),
  list_entries: ({ entries }) => list(entries, showEntries, "No entries."),
  list_updates: ({ updates, more }) =>
    updates.length
      ? {
          text: tables.eventTable(updates),
          note: `${more ? "There are more. " : ""}To clear these: mooring board acknowledge SESSION ${updates.at(-1)?.id}`,
        }
      : { note: "No updates." },
  acknowledge_updates: ({ acknowledged }) => `Acknowledged ${counted(acknowledged, "update")}.`,
  list_overlaps: ({ overlaps }) => list(overlaps, tables.overlapTable, "No overlaps."),
  list_events: ({ events }) => list(events, tables.eventTable, "No events."),

  create_token: ({ token, secret }) => ({
    text: secret,
    note: `Token ${token.id} gives ${token.person} ${token.scope} access to ${token.repository ?? "every repository"}. It is shown only this once.`,
  }),
  list_tokens: ({ tokens }) => list(tokens, tables.tokenTable, "No tokens. To make one: mooring board token create"),
  revoke_token: ({ token }) => `Revoked token ${token.id} of ${token.person}.`,
};
