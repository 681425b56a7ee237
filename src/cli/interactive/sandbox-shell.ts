import { once } from "node:events";
import type { Api } from "../../api/api.js";
import type { SandboxAddress } from "../../core/names.js";
import type { Execution } from "../../sandboxes/engine.js";
import { Modes } from "../../terminal/screen/modes.js";
import { holdTerminal, windowSize } from "../../terminal/tty.js";
import { readFrames } from "../../workspaces/frames.js";

/** Joins this process's input and output to a shell in a sandbox, and gives the shell's exit status. */
export async function runShell(api: Api, address: SandboxAddress, command: string[], env?: string[]): Promise<number> {
  const tty = process.stdin.isTTY && process.stdout.isTTY;
  // An image has few terminal descriptions, but this one is in them all.
  const shell = await api.sandboxes.shell(address, { command, env, term: tty ? "xterm-256color" : undefined });
  try {
    await (tty ? joinTerminal(shell) : joinPipes(shell));
  } finally {
    process.stdin.unpipe().destroy();
  }
  return shell.status();
}

async function joinTerminal(shell: Execution): Promise<void> {
  const modes = new Modes();
  const resize = () => shell.resize(windowSize());
  await resize();
  const release = holdTerminal(() => modes.undo());
  process.stdout.on("resize", resize);
  process.stdin.pipe(shell.stream);
  try {
    for await (const bytes of shell.stream) {
      modes.feed(bytes);
      await write(process.stdout, bytes);
    }
  } finally {
    process.stdout.off("resize", resize);
    release();
  }
}

async function joinPipes({ stream }: Execution): Promise<void> {
  process.stdin.pipe(stream);
  for await (const { source, bytes } of readFrames(stream))
    if (source !== "status") await write(process[source], bytes);
}

async function write(target: NodeJS.WriteStream, bytes: Buffer): Promise<void> {
  if (!target.write(bytes)) await once(target, "drain");
}
