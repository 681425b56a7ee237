import { makeRef } from "../../catalog/to-thread.js";
import { harnessFailed } from "../../core/endings.js";
import { hasCode } from "../../core/errors.js";
import { checkName, nameThread } from "../../core/names.js";
import { Refusal, type Remedy, wordRemedies } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Fork, Harness } from "../../harnesses/harness.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { chooseHarness, type Launch, type LaunchOptions, type Screen, startRun } from "../runs/launch.js";
import { prepareLaunch, type Running } from "../runs/resume.js";
import { warnOfNamesakes } from "../threads/marks.js";
import { type Located, resolveThread } from "../threads/resolve.js";
import { runSetup, startInWorktree } from "./make-worktree.js";

export interface ForkOptions extends LaunchOptions {
  /** The name to give the copy. */
  name?: string;
  /** In place of the thread's own. */
  directory?: string;
  /** The name of a branch and a worktree to make, with a copy of that directory's work. */
  worktree?: string;
  setup?: string;
  screen?: Screen;
}

/** How long a detached fork waits for a harness that chooses the copy's id to show it. */
const ID_WAIT_MS = 60_000;
const LOOK_AGAIN_MS = 250;

/** Starts a run on a copy of the thread. The source is only read, so it needs no lease and may be running. */
export async function forkThread(broker: Broker, located: Located, options: ForkOptions): Promise<Running> {
  const { host, thread } = located;
  const { worktree: name, setup } = options;
  const threadName = options.name === undefined ? undefined : checkName(options.name);
  const { harness, args } = await chooseHarness(broker, thread.harness, options);
  const fork = requireFork(harness, located, options);
  try {
    const { launch, target } = await prepareLaunch(broker, located, options);
    const start = (directory: string): Promise<Running> => {
      const id = fork.newId?.() ?? null;
      const invocation = fork.start(target, { id, directory }, args);
      const copy = { thread: id, threadName, mustExist: false };
      return startCopy(broker, { ...launch, ...copy, directory, invocation, mode: "interactive" });
    };
    if (name !== undefined) {
      const { copyWork } = await import("./copy-work.js");
      const made = await copyWork(broker, host, { directory: launch.directory, name, setup });
      return await startInWorktree(broker, made, () => start(made.directory));
    }
    if (thread.state !== "saved" && launch.directory === thread.directory) checkSharing(broker, thread, fork);
    if (setup?.trim()) await runSetup(broker, host, launch.directory, setup);
    return await start(launch.directory);
  } catch (error) {
    throw explain(error, thread, "forked", { missing_directory: [{ kind: "other_directory" }] });
  }
}

function requireFork({ fork }: Harness, { thread, summary }: Located, options: ForkOptions): Fork {
  const { worktree, directory, setup } = options;
  const refusal = (why: string, ...remedies: Remedy[]): Refusal =>
    new Refusal("unsupported", `${nameThread(thread)} cannot be forked${why}.`, ...remedies);
  if (typeof fork === "string") throw refusal(`: ${fork}`);
  if (fork.staysBecause && (worktree ?? directory) !== undefined) {
    const flag = worktree === undefined ? "--dir" : "--worktree";
    throw refusal(` into another directory: ${fork.staysBecause}`, { kind: "leave_out", flag });
  }
  if (thread.sandbox !== null && (worktree !== undefined || setup)) {
    const [what, flag] = worktree === undefined ? ["set-up command", "--setup"] : ["worktree", "--worktree"];
    throw refusal(` that way: a sandbox takes no ${what}`, { kind: "leave_out", flag });
  }
  if (summary?.kind === "subagent") throw refusal(": it is a subagent", { kind: "name_parent" });
  if (thread.state !== "moving" && (!summary || summary.empty)) {
    throw refusal(": it has saved no conversation yet", { kind: "fork_later" });
  }
  return fork;
}

/** For a copy that would run in the directory of a source that may have a writer. */
function checkSharing(broker: Broker, thread: Thread, { staysBecause, keepsAwayBecause }: Fork): void {
  const apart: Remedy[] = thread.sandbox === null && !staysBecause ? [{ kind: "fork_apart" }] : [];
  if (keepsAwayBecause) {
    const message = `it may be running in the same directory, and ${keepsAwayBecause}.`;
    throw new Refusal("held", message, ...apart, { kind: "stop", thread });
  }
  const hint = wordRemedies(apart);
  broker.warn(`The fork works on the same files as its source, which may be running.${hint ? `\n  ${hint}` : ""}`);
}

async function startCopy(broker: Broker, launch: Launch): Promise<Running> {
  const { status, run, storeKey } = await startRun(broker, launch);
  const deadline = Date.now() + (launch.screen ? 0 : ID_WAIT_MS);
  const isNaming = ({ id, activity }: Thread): boolean =>
    id === null && activity !== "waiting" && Date.now() < deadline;
  try {
    for (;;) {
      const { thread } = await resolveThread(broker, makeRef(launch.host, run, storeKey));
      if (!isNaming(thread)) {
        await warnOfNamesakes(broker, thread);
        return { status, run, thread };
      }
      await broker.pause(LOOK_AGAIN_MS);
    }
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
    const { readExit } = await import("../runs/attach.js");
    throw harnessFailed(launch, await readExit(broker, launch, run));
  }
}
