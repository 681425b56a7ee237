import { setTimeout as delay } from "node:timers/promises";
import type { Api } from "../../api/api.js";
import type { Entry } from "../../core/conversation.js";
import type { Question } from "../../core/question.js";
import type { Thread } from "../../core/thread.js";
import { quote } from "../../terminal/picker/dialogs.js";
import type { Preview } from "../../terminal/picker/frame.js";
import { type Line, wrap } from "../../terminal/picker/lines.js";
import { windowSize } from "../../terminal/tty.js";

const MESSAGES = 12;
const ROWS_PER_MESSAGE = 4;
/** A keeper reads a question a moment after it is drawn. */
const ASK_AFTER_MS = [0, 400, 1200];

/** Shows a waiting agent's question, else a run's screen as it changes, else the end of the conversation. */
export async function followPreview(
  api: Api,
  thread: Thread,
  show: (preview: Preview) => void,
  signal: AbortSignal,
): Promise<void> {
  if (!thread.run) {
    const { last } = await api.threads.digest(thread.ref, { last: MESSAGES });
    return show({ lines: last.flatMap(excerpt) });
  }
  const [{ attachment }, { followScreen }] = await Promise.all([
    api.runs.watch(thread.ref),
    import("../../terminal/screen/text.js"),
  ]);
  let screen = "";
  let question: Question | null = null;
  let asked: "not_yet" | "under_way" | "done" = "not_yet";
  const draw = (): void => show(question ? describeQuestion(question) : describeScreen(screen));
  const ask = async (): Promise<void> => {
    asked = "under_way";
    for (const ms of ASK_AFTER_MS) {
      await delay(ms, undefined, { signal });
      ({ question } = await api.runs.peek(thread.ref));
      draw();
      if (question) break;
    }
    asked = "done";
  };
  await followScreen(attachment, signal, (text) => {
    screen = text;
    const hasGone = question !== null && !isOnScreen(question, screen);
    if (thread.activity === "waiting" && (asked === "not_yet" || (asked === "done" && hasGone))) ask().catch(draw);
    else if (asked !== "under_way") draw();
  });
}

function isOnScreen({ text }: Question, screen: string): boolean {
  const letters = (words: string): string => words.replace(/[^\p{L}\p{N}]/gu, "");
  const shown = letters(screen);
  return text.split("\n").every((line) => shown.includes(letters(line)));
}

function describeQuestion(question: Question): Preview {
  const choices = question.choices.map(({ key, label }): Line => ({ label: `  ${key}  `, text: label, tone: "bold" }));
  return { lines: [...quote(question), ...choices] };
}

function describeScreen(screen: string): Preview {
  const rows = screen.replace(/\n{3,}/g, "\n\n").split("\n");
  return { lines: rows.map((text) => ({ text })), isScreen: true };
}

/** The first rows of a prompt or a reply. */
function excerpt({ kind, text }: Pick<Entry, "kind" | "text">): Line[] {
  const rows = wrap(text.slice(0, 2000), Math.max(1, windowSize().cols - 3)).filter((row) => row.trim());
  const shown = rows.slice(0, ROWS_PER_MESSAGE).map((row) => row.trimEnd());
  return [{ label: kind === "prompt" ? "› " : "• ", text: shown.join("\n") + (rows.length > shown.length ? "…" : "") }];
}
