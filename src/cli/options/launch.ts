import { type Command, Option } from "commander";
import type { LaunchOptions, Screen } from "../../api/types.js";
import { parseDurationMs } from "../../core/duration.js";
import { MooringError } from "../../core/errors.js";
import { checkWorktreeName } from "../../core/worktree.js";
import { windowSize } from "../../terminal/tty.js";
import type { Context } from "../context.js";

export interface LaunchFlags {
  detach?: boolean;
  persist?: "dtach" | "none";
  idle?: number;
  unattended?: boolean;
}

export function addLaunchOptions(command: Command): Command {
  return command
    .usage(`${command.usage()} [-- harness arguments...]`)
    .option("--detach", "do not attach")
    .addOption(new Option("--persist <how>", "with none, the run ends with this link").choices(["dtach", "none"]))
    .option("--idle <duration>", "stop the run after this long with no key and no change", parseDurationMs)
    .option("--unattended", "turn the harness's permission prompts off");
}

export interface WorktreeFlags {
  worktree?: string;
  setup?: string;
}

export function addWorktreeOptions(command: Command): Command {
  return command
    .option("--worktree <name>", "work on a new branch, in a git worktree of its own", checkWorktreeName)
    .option("--setup <command>", "run this there first (default: the host's setup in config.toml)");
}

/** With `screen` unless the command is to detach. */
export function readLaunchOptions({ passed }: Context, flags: LaunchFlags): LaunchOptions & { screen?: Screen } {
  const { persist, idle, unattended } = flags;
  if (idle === 0) throw new MooringError("bad_usage", "--idle must be longer than zero.");
  const options = { persist, unattended, idleMs: idle, args: passed };
  if (flags.detach && persist === "none") {
    throw new MooringError(
      "bad_usage",
      "--persist none ends the run with this command, so it cannot go with --detach.",
    );
  }
  return flags.detach ? options : { ...options, screen: requireScreen() };
}

export function requireScreen(): Screen {
  const { stdin, stdout, env } = process;
  if (!stdin.isTTY || !stdout.isTTY) {
    throw new MooringError(
      "bad_usage",
      "Attaching needs a terminal.",
      "Add --detach to leave the run in the background.",
    );
  }
  return { size: windowSize(), term: env.TERM, colorTerm: env.COLORTERM };
}
