/** The board's records as sentences, for people and for prompts. Whoever prints them removes control characters. */
import { describeDuration } from "../core/duration.js";
import { oneLine } from "../core/text.js";
import type { BoardEvent, Claim, HandOff, Item, Overlap, SessionBrief, Work } from "./operations/records.js";
import { cut } from "./operations/values.js";

export function ago(time: string): string {
  return `${describeDuration(Date.now() - Date.parse(time))} ago`;
}

/** To the nearest minute, so that a fresh claim shows its whole length. */
export function timeLeft({ expiresAt }: Claim): string {
  return `${Math.max(1, Math.round((Date.parse(expiresAt) - Date.now()) / 60_000))} min`;
}

export function nameItem({ key, title }: Item): string {
  return title ? `${key} "${oneLine(title)}"` : key;
}

export function nameHolder({ person, session, agent }: Claim): string {
  return session ? `${person} (session ${session})` : agent ? `${person} (agent ${agent})` : person;
}

function nameSession({ id, person, harness, host }: SessionBrief): string {
  return `session ${id} (${person}, ${harness}${host ? ` on ${host}` : ""})`;
}

export function describeClaim(claim: Claim): string {
  return withNote(`${nameHolder(claim)}, claimed ${ago(claim.claimedAt)}, ${timeLeft(claim)} left`, claim.note);
}

export function describeHandOff({ person, at, note }: HandOff): string {
  return `${person}, ${ago(at)}: ${note.replaceAll("\n", "\n  ")}`;
}

export function describeOverlap({ path, sessions }: Overlap): string {
  return `${path}: ${sessions.map(nameSession).join(" and ")}`;
}

export function describeEvent({ kind, person, item, sessions, path, note }: BoardEvent): string {
  if (kind === "overlap") return `sessions ${sessions.join(" and ")} both touched ${path}`;
  const isOfSession = kind === "started" || kind === "ended";
  const subject = isOfSession ? `session ${sessions[0]}${item ? ` on ${item}` : ""}` : item;
  return withNote(`${person} ${kind.replace("_", " ")} ${subject}`, note);
}

export function describeItem(item: Item): string {
  const heading = `${nameItem(item)} in ${item.repository} is ${item.state}.`;
  return heading + section("Done when", item.definitionOfDone ? [item.definitionOfDone] : []);
}

export function describeWork(work: Work): string {
  const sessions = work.sessions.map((one) => withNote(`${nameSession(one)}, ${one.state}`, one.result ?? one.title));
  const blockers = work.blockers.map((blocker) => `${nameItem(blocker)} (${blocker.state})`);
  const events = work.events.map((event) => `${ago(event.at)}: ${describeEvent(event)}`);
  return [
    describeItem(work.item),
    section("Blocked by", blockers),
    section("Claims", work.claims.length ? work.claims.map(describeClaim) : ["none"]),
    section("Handed off by", work.handOffs.map(describeHandOff)),
    section("Sessions", sessions),
    section("Overlaps", work.overlaps.map(describeOverlap)),
    section("Recent events", events),
  ].join("");
}

/** An indented list under a heading, to follow other text; nothing if the list is empty. */
export function section(heading: string, lines: string[]): string {
  return lines.length ? `\n\n${heading}:\n${lines.join("\n").replace(/^/gm, "  ")}` : "";
}

function withNote(text: string, note: string | null): string {
  const line = oneLine(note ?? "");
  return line ? `${text}: ${cut(line, 200)}` : text;
}
