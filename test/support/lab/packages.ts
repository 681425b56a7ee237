import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { LAB } from "./paths.js";

const known = new Map<string, Promise<string>>();

/** Installs what `packages/NAME` describes, if need be, and gives its folder, which is the same in every machine. */
export function installed(name: string): Promise<string> {
  const folder =
    known.get(name) ?? promisify(execFile)(join(LAB, "install.sh"), [name]).then(({ stdout }) => stdout.trim());
  known.set(name, folder);
  return folder;
}
