import { createHash } from "node:crypto";
import type { Image, ImageUpload } from "../../core/attachment.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { deliver } from "../deliver.js";
import { encodeLength } from "../file-stream.js";

const CHUNK_BYTES = 64 << 10;

/** Uploads an image, and gives the path by which a run in that place reads it. */
export async function keepImage(
  broker: Broker,
  { host, sandbox }: Pick<Thread, "host" | "sandbox">,
  { bytes, extension }: Image,
  onProgress: ImageUpload["onProgress"],
): Promise<string> {
  const name = `${createHash("sha256").update(bytes).digest("hex").slice(0, 16)}.${extension}`;
  const { reply, stream } = await broker.open(host, "files.keep_image", { sandbox, name });
  async function* chunks(): AsyncIterable<Buffer> {
    yield encodeLength(bytes.length);
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
  }
  await deliver(chunks(), stream, onProgress);
  return reply.path;
}
