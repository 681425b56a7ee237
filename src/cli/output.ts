import { plainText } from "../core/text.js";

/** Data goes to stdout, everything else to stderr. */
export class Output {
  constructor(
    readonly json: boolean,
    readonly verbose: boolean,
  ) {}

  /** A command's result: `document` under `--json`, else what `render` gives. `render` cleans what it takes from a host. */
  result(document: unknown, render: () => string): void {
    const text = this.json ? toJson(document) : render();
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

/** JSON on one line. The controls that `JSON.stringify` lets through are escaped too, since a terminal obeys them. */
export function toJson(value: unknown): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, escaped);
}
