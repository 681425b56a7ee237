import { spawnSync } from "node:child_process";
import type { WindowSize } from "../core/attachment.js";

const FATAL_SIGNALS = ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT"] as const;

export function windowSize(): WindowSize {
  return { rows: process.stdout.rows || 24, cols: process.stdout.columns || 80 };
}

/** Whether there is a person at a terminal that can show the picker. */
export function canPick(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY) && process.env.TERM !== "dumb";
}

/** Whether Mooring's own text on this stream may be coloured. */
export function usesColour(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

/**
 * Puts the terminal in raw mode, and returns the function that gives it back after writing `farewell()`.
 * That also happens by itself if the process exits, crashes or is signalled first.
 */
export function holdTerminal(farewell: () => string): () => void {
  const { stdin, stdout } = process;
  let held = true;

  const makeRaw = (): void => {
    if (!stdin.isTTY) return;
    stdin.setRawMode(false).setRawMode(true);
    // Node's raw mode still turns LF into CR LF, which breaks programs that move down with a bare LF.
    spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
  };
  const release = (): void => {
    if (!held) return;
    held = false;
    for (const signal of FATAL_SIGNALS) process.off(signal, die);
    process.off("exit", release).off("SIGCONT", makeRaw);
    stdout.write(farewell());
    if (stdin.isTTY) stdin.setRawMode(false);
    stdin.pause();
  };
  const die = (signal: NodeJS.Signals): void => {
    release();
    process.kill(process.pid, signal);
  };

  // A terminal that was closed fails every call, and has nothing left to restore.
  stdin.on("error", () => {});
  for (const signal of FATAL_SIGNALS) process.on(signal, die);
  // While we were stopped, the shell put its own settings back.
  process.on("exit", release).on("SIGCONT", makeRaw);
  makeRaw();
  return release;
}
