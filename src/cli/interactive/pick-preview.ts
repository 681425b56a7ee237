import { setTimeout as delay } from "node:timers/promises";
import type { Api } from "../../api/api.js";
import type { Entry } from "../../core/conversation.js";
import type { Question } from "../../core/question.js";
import type { Thread } from "../../core/thread.js";
import { quote } from "../../terminal/picker/dialogs.js";
import type { Preview } from "../../terminal/picker/frame.js";
import { type Line, wrap } from "../../terminal/picker/lines.js";
import type { Played } from "../../terminal/screen/emulator.js";
import type { LiveScreen } from "../../terminal/screen/live-screen.js";
import { windowSize } from "../../terminal/tty.js";

const MESSAGES = 12;
const ROWS_PER_MESSAGE = 4;
/** A keeper reads a question a moment after it is drawn. */
const ASK_AFTER_MS = [0, 400, 1200];

/** Makes the picker's previews. */
export class Previewer {
  private latest: { run: string; screen: LiveScreen } | undefined;

  constructor(private readonly api: Api) {}

  /** Shows a waiting agent's question, else a run's screen as it changes, else the end of the conversation. */
  async follow(thread: Thread, show: (preview: Preview) => void, signal: AbortSignal): Promise<void> {
    const api = this.api.with({ signal });
    if (!thread.run) {
      const { last } = await api.threads.digest(thread.ref, { last: MESSAGES });
      return show({ lines: last.flatMap(excerpt) });
    }
    const [{ thread: watched, attachment }, { LiveScreen }] = await Promise.all([
      api.runs.watch(thread.ref),
      import("../../terminal/screen/live-screen.js"),
    ]);
    const run = watched.run?.id ?? thread.run.id;
    const readQuestion = () => api.live.readQuestion(thread, run);
    const showScreen = (text: string): void => show(describeScreen(text));
    const screen = new LiveScreen(
      attachment,
      thread.activity === "waiting" ? preferQuestion(readQuestion, show, signal) : showScreen,
    );
    this.latest = { run, screen };
    await screen.follow(signal);
  }

  /** Ends the preview of that run, if it is the one under way, and gives what it has played. */
  async handOver(run: string): Promise<Played | undefined> {
    return this.latest?.run === run ? this.latest.screen.take() : undefined;
  }
}

/** Gives a listener to a screen that shows its question instead, and asks for that again once it is off the screen. */
function preferQuestion(read: () => Promise<Question | null>, show: (preview: Preview) => void, signal: AbortSignal) {
  let screen: string | undefined;
  let question: Question | null = null;
  let isAsking = false;
  const draw = (): void => show(question ? describeQuestion(question) : describeScreen(screen ?? ""));
  const ask = async (): Promise<void> => {
    isAsking = true;
    for (const ms of ASK_AFTER_MS) {
      await delay(ms, undefined, { signal });
      question = await read();
      draw();
      if (question) return;
    }
  };
  const finish = (): void => {
    isAsking = false;
    draw();
  };
  return (text: string): void => {
    const isStale = screen === undefined || (question !== null && !isOnScreen(question, text));
    screen = text;
    if (isAsking) return;
    if (isStale) ask().then(finish, finish);
    else draw();
  };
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
