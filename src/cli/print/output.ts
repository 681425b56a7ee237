import { plainText } from "../../core/text.js";

/** Data goes to stdout, everything else to stderr. */
export class Output {
  constructor(
    readonly json: boolean,
    readonly verbose: boolean,
  ) {}

  /** A command's result: `document` under `--json`, else what `render` gives. `render` cleans what it takes from a host. */
  result(document: unknown, render: () => string): void {
    if (this.json) {
      for (const piece of jsonLine(document)) process.stdout.write(piece);
      return;
    }
    const text = render();
    if (text) process.stdout.write(`${text}\n`);
  }

  note(text: string): void {
    process.stderr.write(`${plainText(text)}\n`);
  }

  warn(text: string): void {
    this.note(`warning: ${text}`);
  }

  trace(text: string): void {
    if (this.verbose) this.note(text);
  }
}

const THREADS_PER_PIECE = 500;

/** A long listing comes in pieces: as one string, its copies would take more memory than all the rest. */
function* jsonLine(document: unknown): Generator<string> {
  const { threads, ...rest } = Object(document) as { threads?: unknown };
  if (!Array.isArray(threads) || threads.length <= THREADS_PER_PIECE) return yield `${toJson(document)}\n`;
  for (let at = 0; at < threads.length; at += THREADS_PER_PIECE) {
    yield (at ? "," : '{"threads":[') + toJson(threads.slice(at, at + THREADS_PER_PIECE)).slice(1, -1);
  }
  const others = toJson(rest).slice(1);
  yield `]${others === "}" ? "" : ","}${others}\n`;
}

/** JSON on one line. The controls that `JSON.stringify` lets through are escaped too, since a terminal obeys them. */
export function toJson(value: unknown): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, escaped);
}
