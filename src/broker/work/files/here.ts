import { createHash, randomBytes } from "node:crypto";
import { createReadStream, lstatSync, readdirSync, readlinkSync, realpathSync, rmSync, type Stats } from "node:fs";
import { mkdir, open, rename, statfs, symlink, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import { MooringError, toMooringError } from "../../../core/errors.js";
import { Refusal } from "../../../core/remedies.js";
import { oneLine } from "../../../core/text.js";
import { type FileEntry, MAX_COPIED_ENTRIES, type PlacedEntry, type PresentFile } from "../../../protocol/files.js";
import { encodeLength, FileReader } from "../../file-stream.js";
import type { Side } from "./side.js";

/** The client's own files. */
export class Here implements Side {
  readonly where = "here";

  constructor(private readonly signal: AbortSignal | undefined) {}

  spell(typed: string): string {
    return resolve(typed);
  }

  async findFolder(typed: string): Promise<string> {
    const path = resolve(typed);
    if (find(`${path}/`)?.isDirectory()) return path;
    throw new Refusal("missing_directory", `${oneLine(path)} is not a directory.`, { kind: "make_directory" });
  }

  scan(typed: string): Promise<{ root: string; entries: FileEntry[] }> {
    return naming(resolve(typed), async () => {
      const root = realpathSync(typed);
      const entries: FileEntry[] = [];
      for (const entry of walk(root, "")) {
        if (entries.push(entry) > MAX_COPIED_ENTRIES) throw tooMany(`${oneLine(root)} holds`);
      }
      return { root, entries };
    });
  }

  async look(files: { path: string; bytes: number | null }[]): Promise<(PresentFile | null)[]> {
    const answers = [];
    for (const { path, bytes } of files) answers.push(await naming(path, () => lookAt(path, bytes)));
    return answers;
  }

  async *read(paths: string[]): AsyncIterable<Buffer> {
    for (const path of paths) {
      const file = await naming(path, () => open(path));
      try {
        let left = (await file.stat()).size;
        yield encodeLength(left);
        while (left > 0) {
          const room = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
          const { bytesRead } = await naming(path, () => file.read(room, 0, room.length));
          if (bytesRead === 0) {
            throw new Refusal("failed", `${oneLine(path)} became shorter while it was being copied.`, {
              kind: "retry",
            });
          }
          left -= bytesRead;
          yield room.subarray(0, bytesRead);
        }
      } finally {
        await file.close();
      }
    }
  }

  async write(directory: string, entries: PlacedEntry[], content: AsyncIterable<Buffer>): Promise<void> {
    const reader = new FileReader(content);
    try {
      for (const entry of entries) {
        const path = join(directory, entry.path);
        await naming(path, async () => {
          if (entry.kind === "folder") await mkdir(path, (entry.mode & 0o777) | 0o700);
          else await this.place(path, entry, reader);
        });
      }
    } finally {
      await reader.close();
    }
  }

  /** A file gets its name only once it is whole. What it replaces is never opened, so no link is written through. */
  private async place(path: string, { target, mode, replaces }: PlacedEntry, reader: FileReader): Promise<void> {
    const draft = join(dirname(path), `.mooring-${randomBytes(6).toString("hex")}`);
    const discard = (): void => rmSync(draft, { force: true });
    // After a Ctrl-C the process ends before any `finally` could run.
    this.signal?.addEventListener("abort", discard);
    try {
      if (target === null) {
        const bytes = await reader.nextLength();
        await requireRoom(path, bytes);
        await writeFile(draft, reader.take(bytes), { flag: "wx", mode: mode & 0o777 });
      } else {
        await symlink(target, draft);
      }
      if (!replaces && find(path)) throw new Refusal("refused", `${oneLine(path)} exists.`, { kind: "overwrite" });
      await rename(draft, path);
    } catch (error) {
      discard();
      throw error;
    } finally {
      this.signal?.removeEventListener("abort", discard);
    }
  }
}

const CHUNK_BYTES = 256 << 10;

export function tooMany(lead: string): MooringError {
  const message = `${lead} more than ${MAX_COPIED_ENTRIES.toLocaleString("en")} files and folders.`;
  return new Refusal("too_large", message, { kind: "pack_files" });
}

function* walk(root: string, path: string): Generator<FileEntry> {
  const whole = join(root, path);
  const found = find(whole);
  if (!found) {
    // Node has put this character in place of the bytes that it could not decode.
    if (path.includes("\ufffd")) yield { path, kind: "misnamed", bytes: 0, mode: 0, target: null };
    return;
  }
  const kind = kindOf(found);
  const target = kind === "link" ? readlinkSync(whole) : null;
  yield { path, kind, bytes: kind === "file" ? found.size : 0, mode: found.mode & 0o777, target };
  if (kind === "folder") for (const name of readdirSync(whole).sort()) yield* walk(root, join(path, name));
}

async function lookAt(path: string, bytes: number | null): Promise<PresentFile | null> {
  const found = find(path);
  if (!found) return null;
  const kind = kindOf(found);
  if (kind === "link") return { kind, content: readlinkSync(path) };
  if (kind !== "file" || found.size !== bytes) return { kind, content: null };
  const digest = createHash("sha256");
  for await (const chunk of createReadStream(path)) digest.update(chunk);
  return { kind, content: digest.digest("hex") };
}

function find(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

function kindOf(found: Stats): FileEntry["kind"] {
  if (found.isFile()) return "file";
  if (found.isDirectory()) return "folder";
  return found.isSymbolicLink() ? "link" : "special";
}

/** A sparse file costs a sandbox nothing, and would fill this disk. */
async function requireRoom(path: string, bytes: number): Promise<void> {
  if (bytes < CHUNK_BYTES) return;
  const { bavail, bsize, blocks } = await statfs(dirname(path));
  // Some filesystems give no figures.
  if (blocks === 0 || bytes <= bavail * bsize) return;
  const message = `${oneLine(path)} would take ${bytes.toLocaleString("en")} bytes, which is more than its disk has free.`;
  throw new MooringError("disk_full", message);
}

/** Words a failure of the filesystem with the user's own path, and not that of a draft. */
async function naming<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { errno, code, syscall, path: failed } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    const named = oneLine(syscall === "scandir" && failed ? failed : path);
    if (code === "ENOENT") throw new MooringError("not_found", `${named} does not exist.`);
    throw new MooringError(toMooringError(error).code, `${named}: ${getSystemErrorMap().get(errno)?.[1] ?? code}.`);
  }
}
