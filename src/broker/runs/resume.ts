import { MooringError } from "../../core/errors.js";
import { nameThread, typeThread } from "../../core/names.js";
import type { Thread } from "../../core/thread.js";
import type { Target } from "../../harnesses/harness.js";
import type { Broker } from "../broker.js";
import { explain, notGranted } from "../refusals.js";
import { underWorkspace } from "../sandboxes/directory.js";
import { type Located, relocate } from "../threads/resolve.js";
import { chooseHarness, type Launch, type LaunchOptions, resolveDirectory, type Screen, startRun } from "./launch.js";

export interface ResumeOptions extends LaunchOptions {
  /** Run here instead of in the thread's own directory. */
  directory?: string;
  /** Go ahead although Mooring cannot tell whether the thread has a writer. */
  assumeStopped?: boolean;
  screen?: Screen;
}

/** A thread that has a run. */
export interface Running {
  status: "started" | "running";
  thread: Thread;
  run: string;
}

/** Makes sure that the thread has a run, and starts one if it has none. */
export async function resumeThread(
  broker: Broker,
  located: Located,
  options: ResumeOptions,
  restricted = false,
): Promise<Running> {
  const { thread, live } = located;
  if (live.run && (live.state === "running" || (live.state === "starting" && (options.screen || !thread.id)))) {
    refuseLaunchOptions(thread, options);
    requireOnScreen(located);
    return { status: "running", thread, run: live.run.id };
  }
  try {
    const { harness, args } = await chooseHarness(broker, thread.harness, options);
    const { launch, target } = await prepareLaunch(broker, located, options);
    const join = live.job && !restricted ? harness.join?.(live.job) : undefined;
    if (join) refuseLaunchOptions(thread, { ...options, persist: undefined, idleMs: undefined });
    const limits = restricted ? harness.restricted : null;
    const invocation = join ?? harness.resume(target, [...(limits?.args ?? []), ...args]);
    const started = await startRun(broker, {
      ...launch,
      invocation: { argv: invocation.argv, env: { ...invocation.env, ...limits?.env } },
      mode: join ? "join" : "interactive",
      job: (join && live.job) || undefined,
      restricted,
    });
    if (started.status === "running") refuseLaunchOptions(thread, options);
    if (started.status === "running" && restricted) throw new MooringError("held", "another run has just started");
    const now = options.screen ? thread : (await relocate(broker, located)).thread;
    return { status: started.status, thread: now, run: started.run };
  } catch (error) {
    // A hint for a restricted takeover must not lead to a run that can write.
    const [again, name] = [`mooring ${restricted ? "takeover --restricted" : "resume"}`, typeThread(thread)];
    const watch = live.run ? `look on:    mooring watch ${name}\n` : "";
    const stop = `take over:  mooring takeover${restricted ? " --restricted" : ""} --stop ${name}`;
    throw explain(error, thread, "resumed", {
      held: live.state === "moving" ? undefined : watch + stop,
      unknown_state: `If you know that nothing is writing it: ${again} --assume-stopped ${name}`,
      missing_directory: `Resume it elsewhere: ${again} --dir DIR ${name}`,
    });
  }
}

/** What every launch on an existing thread shares: its sandbox made ready, its directory and its store. */
export async function prepareLaunch(
  broker: Broker,
  { host, thread, site, summary, live }: Located,
  options: ResumeOptions,
): Promise<{ launch: Omit<Launch, "invocation" | "mode">; target: Target }> {
  if (thread.id === null) throw new MooringError("held", live.reason ?? "its run has not shown its thread yet");
  // In the middle of a move or a restore the thread is in no store, so not even its directory is known.
  if (!summary && live.reason && !live.job) throw new MooringError("held", live.reason);
  const { sandbox, harness } = site;
  let env: Record<string, string> | undefined;
  if (sandbox !== null) {
    const { prepareSandbox } = await import("../sandboxes/launch.js");
    ({ env } = await prepareSandbox(broker, host, sandbox, { harness, unattended: options.unattended }));
  }
  const directory = options.directory
    ? await resolveDirectory(broker, host, sandbox, underWorkspace(sandbox, options.directory))
    : thread.directory;
  if (!directory) throw new MooringError("missing_directory", "it does not say which directory it ran in");
  // A background job may not have written its thread yet.
  const place = {
    host,
    sandbox,
    harness,
    store: site.key,
    thread: thread.id,
    mustExist: summary !== null || !live.job,
  };
  return {
    launch: { ...options, ...place, directory, env },
    target: { id: thread.id, directory, file: summary?.file ?? null },
  };
}

export function namedLaunchOptions(options: ResumeOptions): string[] {
  const named = {
    "--dir": options.directory,
    "--persist": options.persist,
    "--idle": options.idleMs,
    "--unattended": options.unattended,
    "arguments for the harness": options.args?.length,
  };
  return Object.entries(named).flatMap(([name, value]) => (value ? name : []));
}

export function refuseLaunchOptions(thread: Thread, options: ResumeOptions): void {
  const named = namedLaunchOptions(options);
  if (named.length === 0) return;
  const message = `${nameThread(thread)} is already running, so ${named.join(" and ")} would have no effect.`;
  throw new MooringError("bad_usage", message, `Leave that out, or first: mooring stop ${typeThread(thread)}`);
}

/** Attaching for a thread that the run only holds in the background would show another conversation. */
export function requireOnScreen({ thread, live }: Located): void {
  if (live.run && (live.run.mode === "headless" || live.run.mode === "gate")) {
    throw notGranted(thread, { kind: "no_keyboard", mode: live.run.mode });
  }
  if (live.run && live.run.thread !== thread.id) {
    const message = `${nameThread(thread)} is held by a run that is showing thread ${live.run.thread}.`;
    throw new MooringError("held", message, `Join that run: mooring resume ${thread.host}:${live.run.id}`);
  }
}
