import { Writable } from "node:stream";

interface Asking {
  echo: boolean;
  signal: AbortSignal;
  /** Runs when this question's turn has come. */
  before(): void;
}

/** There is one terminal, however many hosts are being asked. */
let lastInLine: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** Whether a login's prompt is on the terminal, where nothing else may draw. */
export function isPrompting(): boolean {
  return waiting > 0;
}

/** The line that the user types once earlier questions are answered; undefined after Ctrl-D or an abort. */
export function askInTurn(question: string, asking: Asking): Promise<string | undefined> {
  waiting++;
  const answer = lastInLine.then(() => ask(question, asking)).finally(() => waiting--);
  lastInLine = answer.catch(() => {});
  return answer;
}

async function ask(question: string, { echo, signal, before }: Asking): Promise<string | undefined> {
  const { createInterface } = await import("node:readline");
  if (signal.aborted) return undefined;
  // A progress line may be there.
  process.stderr.write("\r\x1b[K");
  before();
  const output = echo ? process.stderr : new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({
    input: process.stdin,
    output,
    terminal: true,
    historySize: 0,
    prompt: question,
    signal,
  });
  if (echo) lines.prompt();
  else process.stderr.write(question);
  return new Promise((resolve) => {
    let typed: string | undefined;
    lines.once("line", (line) => {
      typed = line;
      lines.close();
    });
    let interrupted = false;
    lines.once("SIGINT", () => {
      interrupted = true;
      lines.close();
      // Raw mode kept Ctrl-C from the process group, which holds each waiting ssh too.
      process.kill(0, "SIGINT");
      // A handler would otherwise run later, when the end of ssh may already have failed the command.
      process.emit("SIGINT", "SIGINT");
    });
    lines.once("close", () => {
      if (!echo || typed === undefined) process.stderr.write("\n");
      // Going on at once would race the signal, and might print a listing or the next prompt.
      if (interrupted) signal.addEventListener("abort", () => resolve(undefined));
      else resolve(typed);
    });
  });
}
