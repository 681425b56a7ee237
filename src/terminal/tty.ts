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

/** What to write on giving the terminal back, for each of its holders. The latest comes first. */
const farewells: (() => string)[] = [];

/**
 * Puts the terminal in raw mode, and returns the function that gives it back after writing `farewell()`.
 * That also happens by itself if the process exits, crashes or is signalled first. While another holds it too it stays
 * raw, so that no key is echoed between the picker and an agent.
 */
export function holdTerminal(farewell: () => string): () => void {
  const own = (): string => farewell();
  if (farewells.unshift(own) === 1) take();
  return () => release(own);
}

function take(): void {
  // A terminal that was closed fails every call, and has nothing left to restore.
  process.stdin.off("error", ignore).on("error", ignore);
  for (const signal of FATAL_SIGNALS) process.on(signal, die);
  // While we were stopped, the shell put its own settings back.
  process.on("exit", releaseAll).on("SIGCONT", makeRaw);
  makeRaw();
}

function makeRaw(): void {
  if (!process.stdin.isTTY) return;
  process.stdin.setRawMode(false).setRawMode(true);
  // Node's raw mode still turns LF into CR LF, which breaks programs that move down with a bare LF.
  spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
}

function release(farewell: () => string): void {
  const { stdin, stdout } = process;
  if (!farewells.includes(farewell)) return;
  farewells.splice(farewells.indexOf(farewell), 1);
  stdout.write(farewell());
  stdin.pause();
  if (farewells.length > 0) return;
  for (const signal of FATAL_SIGNALS) process.off(signal, die);
  process.off("exit", releaseAll).off("SIGCONT", makeRaw);
  if (stdin.isTTY) stdin.setRawMode(false);
}

function releaseAll(): void {
  for (const farewell of [...farewells]) release(farewell);
}

function die(signal: NodeJS.Signals): void {
  releaseAll();
  process.kill(process.pid, signal);
}

function ignore(): void {}
