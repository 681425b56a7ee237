import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a loaded machine; a wait that succeeds never takes it. */
export const PATIENCE_MS = 60_000;

/** Repeats `check` until it neither throws nor returns `false` or `null`, and gives what it returned. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = PATIENCE_MS }: { timeoutMs?: number } = {},
): Promise<Exclude<T, false | null>> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 400)) {
    const began = performance.now();
    try {
      const value = await check();
      if (value === false || value === null) throw new Error(`Still ${value} after ${timeoutMs} ms: ${check}`);
      return value as Exclude<T, false | null>;
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    // A check that starts a command would otherwise take the processor from what it is waiting for.
    await sleep(Math.max(pauseMs, Math.min(2 * (performance.now() - began), 1500)));
  }
}
