import type { WindowSize } from "../../core/attachment.js";
import { isWaiting } from "../../core/attention.js";
import { shortId } from "../../core/names.js";
import { listSome } from "../../core/text.js";
import type { HostStatus, Thread } from "../../core/thread.js";
import type { Choices } from "./choices.js";
import { suggestKeys } from "./commands.js";
import type { Dialog } from "./dialogs.js";
import { cut, type Line, paint, widthOf, wrapLines } from "./lines.js";
import { drawRows } from "./rows.js";

/** What is shown below the rows. The end of it is kept. */
export interface Preview {
  lines: Line[];
  /** A screen is cut at the right edge. Other text is wrapped. */
  isScreen?: boolean;
}

export interface Scene {
  choices: Choices;
  /** None until the catalog has been read. */
  hosts: HostStatus[];
  preview: Preview;
  dialog?: Dialog;
  /** What has just happened, or is under way. */
  notice?: Line;
  colour: boolean;
}

export interface Frame {
  lines: string[];
  /** It is hidden if there is nowhere to type. */
  cursor?: { row: number; col: number };
}

const MIN_ROWS_FOR_PREVIEW = 14;
const ROWS_FOR_WHY_EMPTY = 2;
const MOST_TROUBLES = 3;
const KEY_GAP = "  ";

/** How many threads a window shows at once. */
export function pageRows({ rows }: WindowSize): number {
  return Math.max(1, rows < MIN_ROWS_FOR_PREVIEW ? rows - 2 : Math.floor((rows - 3) / 2));
}

/** From the top: the typed text, the rows, a rule and the preview or a dialog, notices, and keys. */
export function drawFrame(scene: Scene, size: WindowSize): Frame {
  const { choices, dialog, colour } = scene;
  const { rows, cols } = size;
  const notices = drawNotices(scene, size);
  const room = Math.max(1, rows - 2 - notices.length);
  const drawn = dialog?.draw({ rows: Math.max(1, room - 1), cols });

  // A short list leaves its spare rows to the preview, and a long dialog takes what it needs.
  const hasPreview = rows >= MIN_ROWS_FOR_PREVIEW;
  const needed = Math.max(choices.all.length, choices.matches.length, ROWS_FOR_WHY_EMPTY) + 1;
  const usual = hasPreview ? Math.min(pageRows(size), needed) : room;
  const page = Math.max(0, Math.min(usual, drawn ? room - 1 - drawn.lines.length : room - Number(hasPreview)));
  const first = choices.index - (choices.index % Math.max(1, page));
  const list = drawRows(choices.matches.slice(first, first + page), choices, scene.hosts, cols);
  if (choices.matches.length === 0) list.push(...wrapLines([{ text: whyEmpty(scene), tone: "dim", lead: "  " }], cols));

  const pane: Line[] = [];
  if (dialog && drawn) pane.push({ text: rule(dialog.title, cols), tone: "bold" }, ...drawn.lines);
  else if (hasPreview) {
    pane.push({ text: rule(details(choices.selected), cols), tone: "dim" });
    pane.push(...drawPreview(scene.preview, { rows: room - page - 1, cols }));
  }

  const keys = dialog ? fitKeys(dialog.keys, cols) : fitKeys([...keysFor(choices), "? help"], cols);
  const below: Line[] = [...padded(list, page), ...padded(pane, room - page), ...notices, { text: keys, tone: "dim" }];
  const top = drawTop(scene, cols);
  const lines = [top.line, ...below.map(({ text, tone }) => paint({ text: cut(text, cols), tone }, colour))];
  const inDialog = drawn?.cursor && { row: page + 2 + drawn.cursor.row, col: drawn.cursor.col };
  return { lines: lines.slice(0, rows), cursor: dialog ? inDialog : { row: 0, col: top.cursorCol } };
}

function drawTop({ choices, hosts, colour }: Scene, cols: number): { line: string; cursorCol: number } {
  const prompt = `> ${cut(choices.query, Math.max(1, Math.floor(cols / 2)), "start")}`;
  const cursorCol = widthOf(prompt);
  const [waiting, marked] = [choices.all.filter(isWaiting).length, choices.marked.length];
  const count = choices.found ? `${choices.matches.length} found` : `${choices.matches.length}/${choices.all.length}`;
  const parts = [
    isAsking(hosts) && "asking hosts…",
    waiting > 0 && `${waiting} waiting`,
    marked > 0 && `${marked} marked`,
    count,
  ].filter((part) => part !== false);
  const room = Math.max(0, cols - cursorCol - 1);
  while (parts.length > 1 && widthOf(parts.join(" · ")) > room) parts.shift();
  const status = cut(parts.join(" · "), room);
  const gap = " ".repeat(Math.max(0, cols - cursorCol - widthOf(status)));
  return {
    line: paint({ text: prompt, tone: "bold" }, colour) + gap + paint({ text: status, tone: "dim" }, colour),
    cursorCol,
  };
}

function drawPreview({ lines, isScreen }: Preview, { rows, cols }: WindowSize): Line[] {
  if (rows <= 0) return [];
  return (isScreen ? lines : wrapLines(lines, cols)).slice(-rows);
}

/** A long notice keeps its start, which says what failed, and its end, which says why or what to do. */
function drawNotices({ hosts, notice }: Scene, { rows, cols }: WindowSize): Line[] {
  const troubles = describeTroubles(hosts).map((text): Line => ({ text, tone: "yellow" }));
  const told = wrapLines(notice ? [notice] : [], cols);
  const most = Math.max(0, Math.floor((rows - 2) / 2));
  const shown = troubles.slice(0, Math.min(most, most > told.length ? MOST_TROUBLES : 1));
  const room = most - shown.length;
  const kept = told.length > room ? [...told.slice(0, 1), ...told.slice(told.length - room + 1)] : told;
  return [...shown, ...kept.slice(0, room)];
}

function describeTroubles(hosts: HostStatus[]): string[] {
  const named = (wanted: HostStatus["status"]): string[] =>
    hosts.flatMap(({ name, status }) => (status === wanted ? name : []));
  const [away, locked] = [named("unreachable"), named("needs_login")];
  const reason = away.length === 1 ? hosts.find(({ name }) => name === away[0])?.error : "";
  const lines = [
    away.length > 0 && `${listSome(away, 3)} ${away.length > 1 ? "are" : "is"} away. ${reason}`,
    locked.length > 0 && `${listSome(locked, 3)} ${locked.length > 1 ? "need" : "needs"} a login. ^R logs in.`,
    ...hosts.map(({ name, status, error }) => status === "failed" && `${name} failed: ${error}`),
  ];
  return lines.filter((line) => line !== false);
}

function keysFor(choices: Choices): string[] {
  return suggestKeys(choices.selected, choices.marked.length > 0);
}

/** As many as fit, and always the last. */
function fitKeys(keys: string[], cols: number): string {
  const kept = [...keys];
  while (kept.length > 1 && widthOf(kept.join(KEY_GAP)) > cols) kept.splice(-2, 1);
  return kept.join(KEY_GAP);
}

function rule(title: string, cols: number): string {
  const text = title && cut(`── ${title} `, cols);
  return text + "─".repeat(Math.max(0, cols - widthOf(text)));
}

function details(thread: Thread | undefined): string {
  if (!thread) return "";
  const controller = thread.run?.controller;
  const notes = [controller && `controlled by ${controller.client}`, thread.reason ?? (thread.cached && "last known")];
  const branch = thread.branch === "HEAD" ? null : thread.branch;
  return [shortId(thread), ...notes, thread.directory, branch].filter(Boolean).join(" · ");
}

function whyEmpty({ choices, hosts }: Scene): string {
  if (choices.needsSearch) return choices.found ? "No title or conversation has that." : "Searching conversations…";
  if (isAsking(hosts)) return "Looking for threads…";
  return "No threads yet. ^A starts an agent. For other machines: mooring host add HOST";
}

function isAsking(hosts: HostStatus[]): boolean {
  return hosts.length === 0 || hosts.some(({ status }) => status === "cached");
}

function padded(lines: Line[], count: number): Line[] {
  return Array.from({ length: count }, (_, row) => lines[row] ?? { text: "" });
}
