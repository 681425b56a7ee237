import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";

/** Writes everything, and returns when the other end has ended cleanly, which it does once it has accepted it. */
export async function deliver(
  chunks: AsyncIterable<Buffer>,
  to: Duplex,
  count: (bytes: number) => void,
): Promise<void> {
  // Unlike a listener, this also reports a failure that came together with the opening.
  const accepted = finished(to.resume(), { writable: false });
  const written = (async () => {
    let bytes = 0;
    for await (const chunk of chunks) {
      // A stream reports its own failure through `accepted`, with the helper's reason.
      if (await new Promise((resolve) => to.write(chunk, resolve))) return;
      bytes += chunk.length;
      count(bytes);
    }
    if (!to.destroyed) to.end();
  })();
  await Promise.all([accepted, written]).finally(() => to.destroy());
}
