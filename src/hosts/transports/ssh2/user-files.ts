import { readFileSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { NotPlain } from "./not-plain.js";

/** A path of the SSH configuration. As in OpenSSH, `~` is the account's home, whatever `HOME` says. */
export function expandPath(path: string): string {
  if (/[%$]|^~[^/]/.test(path)) throw new NotPlain(`the path ${path} has to be expanded`);
  return path.startsWith("~/") ? userInfo().homedir + path.slice(1) : path;
}

/** A file that the SSH configuration names, or undefined if there is none. */
export function readUserFile(path: string): { text: string; isPrivate: boolean } | undefined {
  const expanded = expandPath(path);
  try {
    const stat = statSync(expanded, { throwIfNoEntry: false });
    return stat?.isFile() ? { text: readFileSync(expanded, "utf8"), isPrivate: (stat.mode & 0o077) === 0 } : undefined;
  } catch {
    throw new NotPlain(`${path} cannot be read`);
  }
}
