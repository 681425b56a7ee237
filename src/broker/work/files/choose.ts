// What a copy takes from a source that it cannot trust.
import { posix } from "node:path";
import { Refusal } from "../../../core/remedies.js";
import { oneLine } from "../../../core/text.js";
import type { FileEntry } from "../../../protocol/files.js";

/** An entry whose `path` is relative to the folder that gets it, with its `source`. */
export interface Chosen extends FileEntry {
  source: string;
}

export interface Choice {
  chosen: Chosen[];
  /** A sentence for each entry that stays behind. A folder's own entries get none. */
  leftOut: string[];
}

/**
 * Puts what was scanned under `name`. Nothing is chosen unless its folder was, so no entry lies behind a link.
 * `isSandbox` keeps git's own folders behind, since git would run what their hooks and configuration name.
 */
export function chooseEntries(
  name: string,
  scanned: { root: string; entries: FileEntry[] },
  isSandbox: boolean,
): Choice {
  const choice: Choice = { chosen: [], leftOut: [] };
  const folders = new Set(["."]);
  const seen = new Set<string>();
  for (const entry of scanned.entries) {
    const parts = entry.path ? entry.path.split("/") : [];
    if (seen.has(entry.path) || parts.some((part) => /^\.{0,2}$|\0/.test(part))) {
      throw new Refusal("failed", `The listing of ${oneLine(scanned.root)} has a path that no folder can hold.`);
    }
    seen.add(entry.path);
    const path = [name, ...parts].join("/");
    if (!folders.has(posix.dirname(path))) continue;
    const source = posix.join(scanned.root, entry.path);
    const reason =
      isSandbox && isGitFolder(path) ? "git's own, from a sandbox" : findObjection(entry, parts.length - 1);
    if (reason) {
      choice.leftOut.push(`${oneLine(source)} is ${reason}`);
      continue;
    }
    if (entry.kind === "folder") folders.add(path);
    choice.chosen.push({ ...entry, path, source, target: entry.kind === "link" ? entry.target : null });
  }
  return choice;
}

/** `depth` counts the folders between what was named and the entry. */
function findObjection({ kind, target }: FileEntry, depth: number): string | undefined {
  if (kind === "special") return "a device, a socket or a pipe";
  if (kind === "misnamed") return "not named in UTF-8";
  if (kind !== "link" || staysInside(target ?? "", depth)) return undefined;
  return depth < 0 ? "a link" : "a link that leads out of what is copied";
}

/** A step up after a name is never taken to stay inside, since that name may be a link. */
function staysInside(target: string, depth: number): boolean {
  const steps = target.split("/").filter((step) => step !== "" && step !== ".");
  const ups = steps.filter((step) => step === "..").length;
  return /^[^/]/.test(target) && ups <= depth && !steps.slice(ups).includes("..");
}

/** A Mac's filesystems ignore case, and some invisible characters. */
function isGitFolder(path: string): boolean {
  return (
    posix
      .basename(path)
      .replace(/\p{Cf}/gu, "")
      .toLowerCase() === ".git"
  );
}
