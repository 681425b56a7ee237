import type { Thread } from "../../core/thread.js";
import type { Line } from "./lines.js";

/** Each action's key, its word in the last row, and its line in the help. */
const COMMANDS = {
  resume: ["enter", "resume", "attach, starting the agent if need be; ^\\ comes back"],
  next: ["^\\", "next", "attach to the agent that has waited longest"],
  answer: ["^y", "answer", "answer its question without attaching"],
  new: ["^a", "new", "start a new agent"],
  stop: ["^s", "stop", "stop the agent; its conversation stays"],
  diff: ["^d", "diff", "show what it has changed"],
  shell: ["^l", "shell", "open a shell in its directory"],
  rename: ["^e", "name", "name it"],
  pin: ["^f", "pin", "pin it, or unpin it"],
  watch: ["^o", "watch", "look on without typing"],
  takeover: ["^t", "take over", "take it over from another client"],
  rm: ["^x", "delete", "move it to the trash"],
} as const;

export type Action = keyof typeof COMMANDS;

export function actionOf(key: string): Action | undefined {
  return (Object.keys(COMMANDS) as Action[]).find((action) => COMMANDS[action][0] === key);
}

/** The keys that suit the selection, the most useful first. */
export function suggestKeys(thread: Thread | undefined, hasMarks: boolean): string[] {
  if (hasMarks) return ["tab mark", ...(["stop", "pin", "rm"] as const).map(describeKey), "esc unmark"];
  return suggest(thread).map(describeKey);
}

function suggest(thread: Thread | undefined): Action[] {
  if (!thread) return ["new"];
  if (thread.run?.controller) return ["watch", "takeover", "diff", "shell", "new", "stop"];
  if (thread.activity === "waiting") return ["resume", "answer", "diff", "shell", "new", "stop"];
  if (thread.run) return ["resume", "diff", "shell", "new", "stop", "rename", "pin"];
  return ["resume", "diff", "new", "rename", "pin", "rm"];
}

export function describeKey(action: Action): string {
  const [key, word] = COMMANDS[action];
  return `${spell(key)} ${word}`;
}

export function helpLines(): Line[] {
  const rows = [
    ["any text", "keep the rows that have it; if none does, search what was said"],
    ["↑ ↓", "move, as do ^P ^N, PgUp PgDn, Home End"],
    ...Object.values(COMMANDS).map(([key, , meaning]) => [spell(key), meaning]),
    ["tab", "mark several rows, to stop, pin or delete them together"],
    ["^R", "ask the hosts again"],
    ["^W ^U", "erase a word, or all text"],
    ["esc", "unmark, then erase the text, then leave; ^C leaves at once"],
  ];
  return rows.map(([key = "", meaning = ""]) => ({ label: `  ${key}`.padEnd(12), text: meaning }));
}

function spell(key: string): string {
  return key.startsWith("^") ? key.toUpperCase() : key;
}
