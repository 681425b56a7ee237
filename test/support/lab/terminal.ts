import xterm from "@xterm/headless";
import { eventually } from "./eventually.js";
import { type LabProcess, waitForText } from "./process.js";

/** A command on a real pty, seen through a terminal emulator that also answers its queries. */
export class Terminal {
  readonly emulator: xterm.Terminal;

  constructor(
    readonly process: LabProcess,
    size: { rows: number; cols: number },
  ) {
    this.emulator = new xterm.Terminal({ ...size, allowProposedApi: true, scrollback: 5000, logLevel: "off" });
    this.emulator.onData((answer) => this.type(answer));
    process.stdout.on("data", (chunk) => this.emulator.write(chunk));
  }

  /** Sends keys as they are: Enter is "\r", Ctrl-\ is "\x1c". */
  type(keys: string | Uint8Array): void {
    this.process.stdin.write(keys);
  }

  paste(text: string): void {
    this.type(`\x1b[200~${text}\x1b[201~`);
  }

  /** Enters a line in a harness. Real ones take an Enter that arrives with the text as part of a paste. */
  async submit(line: string): Promise<void> {
    const tail = line.slice(-12);
    const count = () => this.screen().replace(/\s/g, "").split(tail.replace(/\s/g, "")).length;
    await this.#parsed();
    const before = count();
    if (this.modes().bracketedPasteMode) this.paste(line);
    else this.type(line);
    await this.#until(() => count() > before, `the echo of ${line}`);
    this.type("\r");
  }

  /** The visible rows, without trailing blanks. */
  screen(): string {
    return this.#text(this.emulator.buffer.active.baseY);
  }

  /** The scrollback and the screen, with wrapped lines joined. */
  history(): string {
    return this.#text(0, true);
  }

  /** Everything that the command wrote, escape codes included. */
  raw(): string {
    return this.process.output();
  }

  modes(): xterm.IModes & { alternateScreen: boolean } {
    return { ...this.emulator.modes, alternateScreen: this.emulator.buffer.active.type === "alternate" };
  }

  /** Waits for text on the screen, even if the terminal wrapped it, and gives the screen. */
  async waitFor(wanted: string | RegExp, options?: { timeoutMs?: number }): Promise<string> {
    const read = () => this.#parsed().then(() => this.#text(this.emulator.buffer.active.baseY, true));
    return waitForText(this.process, read, wanted, options);
  }

  /** Waits for the command to end and gives its status. */
  async exit(options?: { timeoutMs?: number }): Promise<number> {
    await this.#until(() => this.process.status !== undefined, "the exit", options);
    await this.#parsed();
    return (await this.process.exited).status;
  }

  resize(rows: number, cols: number): void {
    this.emulator.resize(cols, rows);
    this.process.order({ size: [rows, cols] });
  }

  signal(signal: NodeJS.Signals): void {
    this.process.signal(signal);
  }

  /** Closes the window: the pty goes away under the command. */
  hangUp(): void {
    this.process.order({ hangUp: true });
  }

  #until(check: () => boolean, what: string, options?: { timeoutMs?: number }): Promise<void> {
    return eventually(() => {
      if (!check()) throw new Error(`Timed out waiting for ${what}. The screen:\n${this.screen()}`);
    }, options);
  }

  #parsed(): Promise<void> {
    return new Promise((resolve) => this.emulator.write("", resolve));
  }

  #text(firstRow: number, joinWrapped = false): string {
    const buffer = this.emulator.buffer.active;
    let text = "";
    for (let row = firstRow; row < buffer.length; row++) {
      const line = buffer.getLine(row)?.translateToString(true) ?? "";
      text += joinWrapped && buffer.getLine(row + 1)?.isWrapped ? line : `${line.trimEnd()}\n`;
    }
    return text.trimEnd();
  }
}
