import type { Image } from "../../../core/attachment.js";
import { MooringError } from "../../../core/errors.js";

export const MAX_IMAGE_BYTES = 32 << 20;
/** Enough of a file's start to tell its format. */
export const SIGNATURE_BYTES = 12;

/** The formats that models take, by their signatures. The first is the one that a clipboard is asked for first. */
export const FORMATS = [
  { extension: "png", type: "image/png", signature: /^\x89PNG\r\n\x1a\n/ },
  { extension: "jpg", type: "image/jpeg", signature: /^\xff\xd8\xff/ },
  { extension: "gif", type: "image/gif", signature: /^GIF8[79]a/ },
  { extension: "webp", type: "image/webp", signature: /^RIFF.{4}WEBP/s },
];

/** An image that has not been read yet. */
export interface Offered {
  /** What the user calls it. */
  name: string;
  read(): Promise<Buffer>;
}

/** Goes by the content alone, since a name can lie. */
export function asImage(bytes: Buffer): Image | undefined {
  const start = bytes.toString("latin1", 0, SIGNATURE_BYTES);
  const format = FORMATS.find(({ signature }) => signature.test(start));
  return format && { bytes, extension: format.extension };
}

export function tooLarge(name: string): MooringError {
  return new MooringError("too_large", `${name} is over the limit of ${MAX_IMAGE_BYTES >> 20} MiB.`);
}
