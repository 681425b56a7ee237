import type { Command } from "commander";
import type { Pulled } from "../../api/types.js";
import { listSome, oneLine, shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";
import type { Output } from "../print/output.js";

export function define(command: Command): void {
  command
    .description("bring an agent's work to a branch of the repository that you are in")
    .argument("<thread>")
    .option("--branch <name>", "the branch (default: mooring/ and the worktree's, the sandbox's or the thread's name)")
    .addHelpText("after", "\nExamples:\n  mooring pull 9c3b4aa5\n  mooring pull vm1:9c3b4aa5 --branch upload-fix")
    .action(action(pull));
}

async function pull({ api, out }: Context, thread: string, { branch }: { branch?: string }): Promise<void> {
  printPulled(out, await api.work.pull(thread, process.cwd(), branch));
}

export function printPulled(out: Output, pulled: Pulled): void {
  const { branch, commit, changed, uncommitted, earlier, others, submodules } = pulled;
  const short = (id: string) => id.slice(0, 12);
  out.result(pulled, () =>
    [
      `${branch} is ${changed ? "now" : "already"} at ${short(commit)}` +
        (uncommitted && commit !== earlier?.commit ? ", a commit of the changes that are uncommitted there." : "."),
      ...(earlier
        ? [
            `${short(earlier.commit)} is a commit of what was uncommitted before the work began: ${listSome(earlier.paths)}.`,
          ]
        : []),
      ...others.map((other) => `${other.branch} is at ${short(other.commit)}.`),
      ...submodules.map((inner) => `In ${oneLine(inner.path)}, ${inner.branch} is at ${short(inner.commit)}.`),
      `  git log -p ..${shellWord(branch)}`,
    ].join("\n"),
  );
}
