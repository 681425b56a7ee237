import { once } from "node:events";
import type { Process, ShellRequest } from "../../api/types.js";
import { Modes } from "../../terminal/screen/modes.js";
import { holdTerminal, windowSize } from "../../terminal/tty.js";

/** Joins this process's input and output to the shell that `open` starts, and gives the shell's exit status. */
export async function runShell(open: (terminal: ShellRequest["terminal"]) => Promise<Process>): Promise<number> {
  const tty = process.stdin.isTTY && process.stdout.isTTY;
  const shell = await open(tty ? windowSize() : null);
  try {
    await (tty ? joinTerminal(shell) : joinPipes(shell));
  } finally {
    // The picker goes on reading a terminal.
    if (tty) process.stdin.unpipe().pause();
    else process.stdin.unpipe().destroy();
  }
  return shell.status();
}

async function joinTerminal(shell: Process): Promise<void> {
  const modes = new Modes();
  const resize = () => shell.resize(windowSize());
  await resize();
  const release = holdTerminal(() => modes.undo());
  process.stdout.on("resize", resize);
  process.stdin.pipe(shell.input);
  try {
    for await (const { bytes } of shell.output) {
      modes.feed(bytes);
      await write(process.stdout, bytes);
    }
  } finally {
    process.stdout.off("resize", resize);
    release();
  }
}

async function joinPipes({ input, output }: Process): Promise<void> {
  process.stdin.pipe(input);
  for await (const { source, bytes } of output) await write(process[source], bytes);
}

async function write(target: NodeJS.WriteStream, bytes: Buffer): Promise<void> {
  if (!target.write(bytes)) await once(target, "drain");
}
