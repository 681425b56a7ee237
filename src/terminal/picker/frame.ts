import truncate from "cli-truncate";
import stringWidth from "string-width";
import type { WindowSize } from "../../core/attachment.js";
import { describeDuration } from "../../core/duration.js";
import { placeOf, shortId } from "../../core/names.js";
import { oneLine, plainText } from "../../core/text.js";
import type { HostStatus, Thread } from "../../core/thread.js";
import type { Choices } from "./choices.js";

export interface Scene {
  choices: Choices;
  hosts: HostStatus[];
  /** Some host has yet to answer. */
  loading: boolean;
  preview: string;
  colour: boolean;
}

const [BOLD, DIM, INVERSE, GREEN, YELLOW] = [1, 2, 7, 32, 33];
const KEYS = "enter resume   ^O watch   ^T take over   ^X delete   ^R refresh   esc quit";
const MIN_ROWS_FOR_PREVIEW = 14;

/** How many threads a window shows at once. */
export function pageRows({ rows }: WindowSize): number {
  return Math.max(1, rows < MIN_ROWS_FOR_PREVIEW ? rows - 2 : Math.floor((rows - 3) / 2));
}

/** The picker's screen, a line for each row, and the column of the cursor in the first. */
export function drawFrame(scene: Scene, size: WindowSize): { lines: string[]; cursorCol: number } {
  const { choices } = scene;
  const { rows, cols } = size;
  const styled = (text: string, code: number | null): string =>
    code === null || (code >= GREEN && !scene.colour) ? text : `\x1b[${code}m${text}\x1b[0m`;

  // A short list leaves its spare rows to the preview.
  const page = rows < MIN_ROWS_FOR_PREVIEW ? pageRows(size) : Math.min(pageRows(size), choices.total + 1);
  const first = choices.index - (choices.index % page);
  const onPage = choices.matches.slice(first, first + page);
  const hostCols = Math.min(
    20,
    Math.max(...scene.hosts.map(({ name }) => name.length), ...onPage.map((one) => placeOf(one).length)),
  );
  const stateCols = Math.max(8, ...onPage.map((thread) => stateOf(thread).length));
  const list = onPage.map((thread) => {
    const selected = thread === choices.selected;
    const row = threadRow(thread, cols - 2, hostCols, stateCols);
    return selected ? styled(`> ${row}`, INVERSE) : styled(`  ${row}`, toneOf(thread));
  });
  if (list.length === 0) list.push(styled(fit(`  ${whyEmpty(scene)}`, cols), DIM));

  const prompt = `> ${truncate(choices.query, Math.max(1, Math.floor(cols / 2)), { position: "start" })}`;
  const cursorCol = stringWidth(prompt);
  const status = truncate(statusOf(scene), Math.max(0, cols - cursorCol - 2));
  const gap = " ".repeat(Math.max(0, cols - cursorCol - stringWidth(status)));
  const lines = [styled(prompt, BOLD) + gap + styled(status, DIM), ...padded(list, page)];
  if (rows >= MIN_ROWS_FOR_PREVIEW) {
    const room = rows - page - 3;
    lines.push(styled(fit(choices.selected ? `── ${details(choices.selected)} ` : "", cols, "─"), DIM));
    const preview = plainText(scene.preview).replaceAll("\t", "  ").split("\n").slice(-room);
    lines.push(
      ...padded(
        preview.map((line) => fit(line, cols).trimEnd()),
        room,
      ),
    );
  }
  return { lines: [...lines, styled(fit(KEYS, cols).trimEnd(), DIM)].slice(0, rows), cursorCol };
}

function threadRow(thread: Thread, cols: number, hostCols: number, stateCols: number): string {
  const age = describeDuration(Date.now() - Date.parse(thread.updatedAt)).padStart(6);
  const where = cols < 56 ? [] : [fit(thread.harness, 9), fit(placeOf(thread), hostCols), age];
  const directoryCols = cols < 90 ? 0 : Math.floor(cols / 5);
  if (directoryCols) where.splice(2, 0, fit(thread.directory ?? "", directoryCols, " ", "start"));
  const state = fit(stateOf(thread), stateCols);
  const titleCols = cols - stringWidth([state, "", ...where].join("  "));
  return [state, fit(thread.title ?? "(untitled)", titleCols), ...where].join("  ");
}

function stateOf({ state, activity, interrupted }: Thread): string {
  return interrupted ? "interrupted" : (activity ?? state);
}

function toneOf({ state, activity, cached }: Thread): number | null {
  if (cached) return DIM;
  return activity === "waiting" ? YELLOW : state === "running" ? GREEN : null;
}

function details(thread: Thread): string {
  const controller = thread.run?.controller;
  const notes = [controller && `controlled by ${controller.client}`, thread.reason, thread.cached && "last known"];
  return [shortId(thread), thread.directory, thread.branch, ...notes].filter(Boolean).join(" · ");
}

function statusOf({ choices, hosts, loading }: Scene): string {
  const troubles = hosts
    .filter(({ status }) => status !== "ok" && status !== "cached")
    .map(({ name, status }) => `${oneLine(name)} ${status.replace("_", " ")}`);
  return [`${choices.matches.length}/${choices.total}`, ...(loading ? ["asking hosts…"] : []), ...troubles].join(" · ");
}

function whyEmpty({ choices, loading }: Scene): string {
  if (choices.total > 0) return "Nothing matches.";
  return loading ? "Looking for threads…" : "No threads yet. Try: mooring host add HOST, or mooring new claude";
}

/** Untrusted text as exactly `cols` cells. */
function fit(text: string, cols: number, filler = " ", position: "start" | "end" = "end"): string {
  const cut = truncate(plainText(text.replace(/[\t\n]/g, " ")), Math.max(0, cols), { position });
  return cut + filler.repeat(Math.max(0, cols - stringWidth(cut)));
}

function padded(lines: string[], count: number): string[] {
  return Array.from({ length: count }, (_, row) => lines[row] ?? "");
}
