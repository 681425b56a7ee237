import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { MooringError } from "../../core/errors.js";

/** Prints text as fast as its reader takes it, through the user's pager if `paged`. Stops when the reader leaves. */
export async function printAll(chunks: AsyncIterable<string>, paged: boolean): Promise<void> {
  const command = process.env.MOORING_PAGER ?? process.env.PAGER ?? "command -v less >/dev/null && exec less; cat";
  if (!paged || !command.trim()) return writeAll(chunks, process.stdout);
  const env = { LESS: "FRX", ...process.env };
  const pager = spawn(command, { shell: true, env, stdio: ["pipe", "inherit", "inherit"] });
  const closed = once(pager, "close");
  // Ctrl-C belongs to the pager, which would otherwise be left on a terminal that the shell has taken back.
  const ignore = (): void => {};
  process.on("SIGINT", ignore);
  pager.stdin.on("error", ignore);
  try {
    await writeAll(chunks, pager.stdin);
  } finally {
    pager.stdin.end();
    const [status] = await closed;
    process.off("SIGINT", ignore);
    if (status === 126 || status === 127) {
      // biome-ignore lint/correctness/noUnsafeFinally: nothing was shown, whatever else failed
      throw new MooringError(
        "bad_config",
        `The pager "${command}" could not be run.`,
        "Set PAGER, or pass --no-pager.",
      );
    }
  }
}

async function writeAll(chunks: AsyncIterable<string>, sink: Writable): Promise<void> {
  for await (const chunk of chunks) {
    const failure = await new Promise((resolve) => sink.write(chunk, resolve));
    if (failure) return;
  }
}
