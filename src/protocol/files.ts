import * as z from "zod";
import type { Requests } from "./request.js";
import { nothing, text, word } from "./values.js";

/** The helper's `work/copying.py` has the same limit. */
export const MAX_COPIED_ENTRIES = 100_000;

const sandbox = word.nullable();
const size = z.int().min(0);

/** `special` is a device, a socket or a pipe, and `misnamed` anything whose name is not UTF-8. */
export const fileKind = z.enum(["file", "folder", "link", "special", "misnamed"]);

/** `path` is relative to what was named, which itself has an empty one. Only a link has a `target`. */
export const fileEntry = z.object({ path: text, kind: fileKind, bytes: size, mode: z.int(), target: text.nullable() });
export type FileEntry = z.infer<typeof fileEntry>;

/** An entry to write. Its `path` is relative to the folder that gets it. */
export const placedEntry = fileEntry.extend({ replaces: z.boolean() });
export type PlacedEntry = z.infer<typeof placedEntry>;

/** What is at a path. The content of a link is its target, and that of a file its SHA-256, if it has the size asked for. */
export const presentFile = z.object({ kind: fileKind, content: text.nullable() });
export type PresentFile = z.infer<typeof presentFile>;

// In the streams of `read` and `write`, each file is its length in eight bytes and then its content.
export const requests = {
  /** A folder comes before its entries. `root` is `path` as the place spells it. */
  scan: {
    params: z.object({ sandbox, path: text }),
    reply: z.object({ root: text, entries: z.array(fileEntry).min(1).max(MAX_COPIED_ENTRIES) }),
  },
  /** One answer for each of `files`; null where there is nothing. */
  look: {
    params: z.object({ sandbox, files: z.array(z.object({ path: text, bytes: size.nullable() })) }),
    reply: z.array(presentFile.nullable()).max(MAX_COPIED_ENTRIES),
  },
  read: { params: z.object({ sandbox, paths: z.array(text) }), reply: nothing, stream: "bytes" },
  /** The stream ends cleanly only if every entry is in place. */
  write: {
    params: z.object({ sandbox, directory: text, entries: z.array(placedEntry) }),
    reply: nothing,
    stream: "bytes",
  },
  /** The stream holds the image as that of `write` holds a file. `name` is made of its digest, so a repeat is harmless. */
  keep_image: {
    params: z.object({ sandbox, name: word }),
    reply: z.object({
      path: z
        .string()
        .max(4096)
        .regex(/^\/\P{Cc}+$/u),
    }),
    stream: "bytes",
  },
} satisfies Requests;
