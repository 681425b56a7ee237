// What an agent is shown. All of it goes into a model's context, so each part is cut to a known size.
import type { Entry } from "../core/conversation.js";
import { oneLine, plainText } from "../core/text.js";
import type { HostStatus, Thread } from "../core/thread.js";
import type { Allowance } from "./allowance.js";

/** Of conversation or diff in one answer. */
export const MAX_CHARACTERS = 30_000;
const MAX_LINE = 200;

export function cutLine(text: string | null, length = MAX_LINE): string | null {
  const line = text && oneLine(text);
  return line && line.length > length ? `${cut(line, length - 1)}…` : line;
}

/** Never between the halves of one character. */
export function cut(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

export function viewThread(thread: Thread, allowance: Allowance) {
  const { ref, host, sandbox, harness, state, activity, updatedAt } = thread;
  return {
    ref,
    name: thread.name,
    title: cutLine(thread.title),
    host,
    sandbox,
    harness,
    directory: cutLine(thread.directory),
    branch: cutLine(thread.branch),
    state,
    activity,
    attached: Boolean(thread.run?.controller),
    yours: allowance.isOwn(thread),
    updatedAt,
  };
}

/** `omitted` counts the characters that are left off its end. */
export function viewEntry({ index, kind, tool, text, at }: Entry, length: number) {
  const whole = plainText(text);
  const shown = cut(whole, length);
  return { index, kind, tool: cutLine(tool, 60), at, text: shown, omitted: whole.length - shown.length };
}

export function viewHosts(hosts: HostStatus[]) {
  return hosts.map(({ name, status }) => ({ name, status }));
}
