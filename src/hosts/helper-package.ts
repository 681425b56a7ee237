import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../core/package-root.js";

/** The Python that this release runs on hosts. */
export interface HelperPackage {
  /** Names its folder on a host: `~/.local/state/mooring/helpers/HASH/mooring_helper`. */
  hash: string;
  /** The text of each file, by its path inside `mooring_helper`. */
  sources: Record<string, string>;
  /** The size of all sources together. */
  bytes: number;
  bootstrap: Buffer;
}

let loaded: HelperPackage | undefined;

export function helperPackage(): HelperPackage {
  loaded ??= load(join(packageRoot(), "helpers"));
  return loaded;
}

/** The name of a package's folder. `bootstrap.py` works it out again, to find damage. */
export function hashSources(sources: Record<string, string>): string {
  const hash = createHash("sha256");
  for (const path of Object.keys(sources).sort()) hash.update(`${path}\0${sources[path]}\0`);
  return hash.digest("hex").slice(0, 20);
}

function load(folder: string): HelperPackage {
  const root = join(folder, "mooring_helper");
  const sources: Record<string, string> = {};
  let bytes = 0;
  for (const path of pythonFiles(root, "").sort()) {
    const text = readFileSync(`${root}/${path}`, "utf8");
    sources[path] = text;
    bytes += Buffer.byteLength(text);
  }
  return { hash: hashSources(sources), sources, bytes, bootstrap: readFileSync(join(folder, "bootstrap.py")) };
}

function pythonFiles(root: string, prefix: string): string[] {
  return readdirSync(`${root}/${prefix}`, { withFileTypes: true }).flatMap((entry) => {
    if (entry.isDirectory()) return entry.name === "__pycache__" ? [] : pythonFiles(root, `${prefix}${entry.name}/`);
    return entry.name.endsWith(".py") ? [prefix + entry.name] : [];
  });
}
