import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { finished } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { Channel, Ending } from "./channel.js";

/** A channel through a child process. `explain` gets its exit status, or the error that kept it from starting. */
export function childChannel(
  child: ChildProcessWithoutNullStreams,
  explain: (outcome: number | null | Error) => Ending,
  kill: () => void,
): Channel {
  // Out of descriptors, a child has no pipes at all; its `error` event says so.
  for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe?.on("error", () => {});
  const ended = new Promise<Ending>((resolve) => {
    child.on("error", (error) => resolve(explain(error)));
    child.on("exit", async (status) => {
      // A process that it left behind, such as a shared connection, may hold the pipes open.
      const drained = Promise.allSettled([finished(child.stdout), finished(child.stderr)]);
      await Promise.race([drained, delay(1000, undefined, { ref: false })]);
      resolve(explain(status));
    });
  });
  const close = (): void => {
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe?.destroy();
    child.unref();
  };
  const abort = (): void => {
    kill();
    close();
  };
  return { input: child.stdin, output: child.stdout, ended, close, abort };
}
