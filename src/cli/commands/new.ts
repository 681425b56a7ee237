import type { Command } from "commander";
import { MooringError } from "../../core/errors.js";
import { typeThread } from "../../core/names.js";
import { checkPrompt } from "../../core/prompt.js";
import { plainText } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { enterRun } from "../interactive/run-session.js";
import { addLaunchOptions, type LaunchFlags, readLaunchOptions } from "../options/launch.js";
import { readPrompt } from "../options/prompt.js";
import { addSandboxOptions, readSandboxChoice, type SandboxFlags } from "../options/sandbox.js";

interface Flags extends LaunchFlags, SandboxFlags {
  sandbox?: string;
  host: string;
  dir?: string;
  prompt?: string;
  wait?: boolean;
}

const EXAMPLES = `
Examples:
  mooring new claude --host vm1 --dir app
  mooring new codex --host vm1 --prompt "Fix the flaky upload test" --detach
  git diff | mooring new claude -p - --wait
  mooring new claude --host vm1 --sandbox api --from . --env ANTHROPIC_API_KEY --unattended
  mooring new claude --host vm1 -- --model opus`;

export function define(command: Command): void {
  command
    .description("start a harness on a new thread")
    .argument("[harness]", "default: the host's harness in config.toml")
    .option("--host <host>", "where to run", "local")
    .option("--dir <dir>", "the directory on the host")
    .option("--sandbox <name>", "run in this container on the host, made if need be")
    .option("-p, --prompt <text>", "the first prompt, or - to read it from stdin")
    .option("--wait", "do not attach; wait for the first prompt's turn and print the reply");
  addSandboxOptions(addLaunchOptions(command)).addHelpText("after", EXAMPLES).action(action(start));
}

async function start(context: Context, harness: string | undefined, flags: Flags): Promise<void> {
  const { api, out } = context;
  if (flags.wait && flags.prompt === undefined) throw new MooringError("bad_usage", "--wait needs a --prompt.");
  if (flags.prompt === "-" && !flags.wait && !flags.detach && !process.stdin.isTTY) {
    const message = "Attaching needs the terminal on stdin, which holds the prompt.";
    throw new MooringError("bad_usage", message, "Add --detach or --wait.");
  }
  // With --wait the command stays, so the run may be tied to its link.
  const launch = flags.wait
    ? { ...readLaunchOptions(context, { ...flags, detach: true, persist: undefined }), persist: flags.persist }
    : readLaunchOptions(context, flags);
  const options = {
    ...readSandboxChoice(flags),
    ...launch,
    harness,
    host: flags.host,
    directory: flags.dir,
    prompt: flags.prompt === "-" ? await readPrompt() : flags.prompt,
  };
  if (flags.wait || flags.prompt === "-") checkPrompt(options.prompt ?? "");
  if (!flags.wait) return enterRun(context, options, () => api.runs.start(options));
  const { status, thread } = await api.runs.start(options);
  if (!out.json) out.note(`Waiting for ${typeThread(thread)}.`);
  const answered = await api.runs.awaitFirstReply(thread);
  out.result({ status, ...answered }, () => plainText(answered.reply ?? ""));
}
