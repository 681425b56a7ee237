import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";

/** A file is a checksum, one line of JSON with this header, then each script's code in the header's order. */
interface Header {
  version: string;
  sizes: [script: string, bytes: number][];
}

const CHECKSUM_BYTES = 4;

/** V8's compiled code, kept between runs. Whatever goes wrong with the file, scripts are compiled from source. */
export class CodeCache {
  readonly #version: string;
  readonly #scripts = new Map<string, Script>();
  #saved = new Map<string, Buffer>();
  #isBehind = false;

  /** `build` must change whenever a script does: V8 compares only their lengths. */
  constructor(
    private readonly path: () => string,
    build: string,
  ) {
    this.#version = `${build} ${process.version} ${process.arch}`;
    try {
      this.#saved = this.#read();
    } catch {
      // There is none yet.
    }
  }

  compile(filename: string, source: string): Script {
    const cachedData = this.#saved.get(filename);
    const script = new Script(source, { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) this.#isBehind = true;
    this.#scripts.set(filename, script);
    return script;
  }

  /** Call this last: a script's code holds only the functions that have run. It creates one folder at most. */
  save(): void {
    if (!this.#isBehind) return;
    try {
      const path = this.path();
      try {
        mkdirSync(dirname(path), 0o700);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      }
      const draft = `${path}.${process.pid}`;
      try {
        writeFileSync(draft, this.#encode(), { mode: 0o600, flag: "wx" });
        renameSync(draft, path);
      } finally {
        rmSync(draft, { force: true });
      }
    } catch {
      // The next run is no faster, and no less right.
    }
  }

  #encode(): Buffer {
    const codes = new Map(this.#saved);
    for (const [name, script] of this.#scripts) codes.set(name, script.createCachedData());
    const header: Header = { version: this.#version, sizes: [...codes].map(([name, code]) => [name, code.length]) };
    const parts = [Buffer.alloc(CHECKSUM_BYTES), Buffer.from(`${JSON.stringify(header)}\n`), ...codes.values()];
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    const bytes = Buffer.concat(parts, Math.ceil(length / 4) * 4);
    bytes.writeInt32LE(checksum(bytes));
    return bytes;
  }

  #read(): Map<string, Buffer> {
    const codes = new Map<string, Buffer>();
    const bytes = readOwnFile(this.path());
    if (!bytes || bytes.readInt32LE() !== checksum(bytes)) return codes;
    let at = bytes.indexOf("\n", CHECKSUM_BYTES) + 1;
    const { version, sizes } = JSON.parse(bytes.toString("utf8", CHECKSUM_BYTES, at)) as Header;
    if (version === this.#version)
      for (const [name, size] of sizes) {
        codes.set(name, bytes.subarray(at, at + size));
        at += size;
      }
    return codes;
  }
}

/** The file is code that will run, so one that somebody else could have written is passed over. */
function readOwnFile(path: string): Buffer | undefined {
  const fd = openSync(path, "r");
  try {
    const { uid, mode } = fstatSync(fd);
    return uid === process.geteuid?.() && (mode & 0o022) === 0 ? readFileSync(fd) : undefined;
  } finally {
    closeSync(fd);
  }
}

/** V8 does not check its code, and would crash on a damaged file. Loading Node's hashes takes longer than this. */
function checksum(bytes: Buffer): number {
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  let sum = bytes.length;
  for (let at = 1; at < words.length; at++) sum = (((sum << 5) | (sum >>> 27)) + (words[at] as number)) | 0;
  return sum;
}
