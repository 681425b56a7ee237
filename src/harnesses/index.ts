import { MooringError } from "../core/errors.js";
import type { DeclaredHarness } from "../core/settings.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { gemini } from "./gemini.js";
import { grok } from "./grok.js";
import type { Harness } from "./harness.js";
import { kilo } from "./kilo.js";
import { omp } from "./omp.js";
import { opencode, opencode2 } from "./opencode.js";
import { pi } from "./pi.js";
import { qwen } from "./qwen.js";
import { railway, storeless } from "./storeless.js";

export const BUILT_IN: readonly Harness[] = [
  claude,
  codex,
  opencode,
  opencode2,
  grok,
  pi,
  gemini,
  copilot,
  qwen,
  kilo,
  omp,
  railway,
];

export const HARNESS_NAMES: readonly string[] = BUILT_IN.map(({ name }) => name);

export function findBuiltIn(name: string): Harness | undefined {
  return BUILT_IN.find((harness) => harness.name === name);
}

export function findHarness(name: string, declared: Record<string, DeclaredHarness>): Harness {
  const builtIn = findBuiltIn(name);
  const declaration = Object.hasOwn(declared, name) ? declared[name] : undefined;
  if (builtIn && declaration) {
    throw new MooringError(
      "bad_config",
      `config.toml declares a program for "${name}", which is built in.`,
      `Give the table [harnesses.${name}] another name, or remove its program and open.`,
    );
  }
  const found = builtIn ?? (declaration && storeless(name, declaration));
  if (found) return found;
  throw noSuchHarness(name, declared);
}

/** The built-in harnesses, then the others that the settings name. */
export function harnessNames(configured: object): string[] {
  return [...new Set([...HARNESS_NAMES, ...Object.keys(configured)])];
}

export function checkHarnessName(name: string, configured: object): void {
  if (!harnessNames(configured).includes(name)) throw noSuchHarness(name, configured);
}

function noSuchHarness(name: string, configured: object): MooringError {
  return new MooringError(
    "bad_usage",
    `There is no harness "${name}". The known ones are ${harnessNames(configured).join(", ")}.`,
    "To add one, declare it under [harnesses] in config.toml.",
  );
}
