// build.mjs runs this file too, so it imports nothing but Node's own modules.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";

/** The text of each file, by its path inside `mooring_helper`. */
export type Sources = Record<string, string>;

export interface PackedSources {
  /** Names their folder on a host: `~/.local/state/mooring/helpers/HASH`. `bootstrap.py` works it out again, to find damage. */
  hash: string;
  /** The size of all sources together. */
  bytes: number;
  /** What is uploaded. */
  archive: Buffer;
}

export function readSources(root: string): Sources {
  return Object.fromEntries(pythonFiles(root, "").map((path) => [path, readFileSync(`${root}/${path}`, "utf8")]));
}

export function packSources(sources: Sources): PackedSources {
  const hash = createHash("sha256");
  for (const path of Object.keys(sources).sort()) hash.update(`${path}\0${sources[path]}\0`);
  return {
    hash: hash.digest("hex").slice(0, 20),
    bytes: Buffer.byteLength(Object.values(sources).join("")),
    archive: deflateSync(JSON.stringify(sources)),
  };
}

function pythonFiles(root: string, prefix: string): string[] {
  return readdirSync(`${root}/${prefix}`, { withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory()) return entry.name === "__pycache__" ? [] : pythonFiles(root, `${prefix}${entry.name}/`);
    return entry.name.endsWith(".py") ? [prefix + entry.name] : [];
  });
}
