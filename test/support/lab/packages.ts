import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { LAB } from "./paths.js";

const known = new Map<string, Promise<string>>();

export const HAS_MICROMAMBA = (process.env.PATH ?? "")
  .split(":")
  .some((folder) => existsSync(join(folder, "micromamba")));

/** False for what comes from conda-forge, on a machine that lacks micromamba. */
export function canInstall(name: string): boolean {
  return HAS_MICROMAMBA || !existsSync(join(LAB, "packages", name, "conda.txt"));
}

/** Installs what `packages/NAME` describes, if need be, and gives its folder, which is the same in every machine. */
export function installed(name: string): Promise<string> {
  const folder =
    known.get(name) ?? promisify(execFile)(join(LAB, "install.sh"), [name]).then(({ stdout }) => stdout.trim());
  known.set(name, folder);
  return folder;
}
