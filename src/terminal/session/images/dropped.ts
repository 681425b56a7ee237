import { open, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import truncate from "cli-truncate";
import { asImage, MAX_IMAGE_BYTES, type Offered, SIGNATURE_BYTES, tooLarge } from "./image.js";

/** A notice has one row. */
const NAME_COLUMNS = 36;
const WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^ \t\r\n'"\\])+|['"\\]/gs;
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;

/** The images that a paste names. None, unless it is nothing but the paths of image files on this machine. */
export async function findDropped(text: string): Promise<Offered[]> {
  for (const words of readings(text.trim())) {
    const images = await offerFiles(words).catch((error: unknown) => {
      if (error instanceof Error && "errno" in error) return [];
      throw error;
    });
    if (images.length > 0) return images;
  }
  return [];
}

/** Terminals give dropped files as they are, one a line, or quoted for a shell. */
function readings(text: string): string[][] {
  const unquote = (word: string): string =>
    word.replace(QUOTED, (_, single, double, escaped) => single ?? double?.replace(/\\([\\"$`])/g, "$1") ?? escaped);
  return [text.split(/[\r\n]+/), (text.match(WORD) ?? []).map(unquote)];
}

async function offerFiles(words: string[]): Promise<Offered[]> {
  const files = [];
  for (const path of words.map(toPath)) {
    const size = path === undefined ? undefined : await sizeOfImage(path);
    if (path === undefined || size === undefined) return [];
    files.push({
      name: truncate(basename(path), NAME_COLUMNS, { position: "middle" }),
      read: () => readFile(path),
      size,
    });
  }
  const large = files.find(({ size }) => size > MAX_IMAGE_BYTES);
  if (large) throw tooLarge(large.name);
  return files;
}

/** A relative path is left alone: it is meant for the run's directory. */
function toPath(word: string): string | undefined {
  let path = word.startsWith("~/") ? homedir() + word.slice(1) : word;
  try {
    if (word.startsWith("file:")) path = fileURLToPath(word);
  } catch {
    return undefined;
  }
  return /^\/[^\0]+$/.test(path) ? path : undefined;
}

async function sizeOfImage(path: string): Promise<number | undefined> {
  const found = await stat(path);
  // Opening a pipe would wait for its writer.
  if (!found.isFile()) return undefined;
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(SIGNATURE_BYTES), 0, SIGNATURE_BYTES).finally(() => file.close());
  return asImage(buffer) && found.size;
}
