import { createInterface } from "node:readline";
import { MooringError } from "../../core/errors.js";

/** Returns only if the user agrees. Without a terminal nobody can, and `--yes` is needed. */
export async function confirm(question: string): Promise<void> {
  if (!canAsk()) {
    throw new MooringError(
      "confirmation_required",
      "There is no terminal to ask on, so nothing was changed.",
      "Add --yes.",
    );
  }
  const answer = await askLine(`${question} [y/N] `);
  if (!/^y(es)?$/i.test(answer.trim())) throw new MooringError("failed", "Nothing was changed.");
}

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Empty after Ctrl-C or Ctrl-D. */
export async function askLine(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    lines.on("close", () => resolve("")).question(question, resolve);
  });
  lines.close();
  return answer;
}
