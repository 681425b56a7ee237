import type { Command } from "commander";
import { typeThread } from "../../core/names.js";
import { shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";

export function define(command: Command): void {
  command
    .description("give an agent your newer commits as a branch, changing none of its files")
    .argument("<thread>")
    .option("--branch <name>", "the branch there (default: pushed/ and the name of yours)")
    .addHelpText(
      "after",
      '\nExamples:\n  mooring push 9c3b4aa5\n  mooring send 9c3b4aa5 "Merge the branch pushed/main"',
    )
    .action(action(push));
}

async function push({ api, out }: Context, name: string, flags: { branch?: string }): Promise<void> {
  const pushed = await api.work.push(name, process.cwd(), flags.branch);
  const { thread, branch, commit, changed } = pushed;
  out.result(
    pushed,
    () =>
      `In the agent's repository, ${branch} is ${changed ? "now" : "already"} at ${commit.slice(0, 12)}.\n` +
      `  tell it:  mooring send ${typeThread(thread)} ${shellWord(`Merge the branch ${branch}`)}`,
  );
}
