import { setImmediate } from "node:timers/promises";
import { makeRef } from "../../catalog/to-thread.js";
import { harnessFailed } from "../../core/endings.js";
import { hasCode } from "../../core/errors.js";
import { checkName } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Harness } from "../../harnesses/harness.js";
import { FAMILIES } from "../../protocol/table.js";
import type { Broker } from "../broker.js";
import { underWorkspace } from "../sandboxes/directory.js";
import type { SandboxOptions } from "../sandboxes/launch.js";
import { resolveThread } from "../threads/resolve.js";
import { chooseHarness, type LaunchOptions, resolveDirectory, type Screen, startRun } from "./launch.js";
import type { Running } from "./resume.js";

export interface NewOptions extends LaunchOptions {
  host: string;
  /** The host's default in the settings, if none is given. */
  harness?: string;
  /** The host's default in the settings; else its home, or for `local` the current directory. */
  directory?: string;
  prompt?: string;
  /** The name to give the thread. */
  name?: string;
  /** For a harness with no store, whose one command makes the thread with this id or joins it. */
  id?: string;
  /** The name of the sandbox to run in, which is made if the host has none. */
  sandbox?: string;
  sandboxOptions?: SandboxOptions;
  screen?: Screen;
}

/** A harness that is fit to start, with its arguments. */
export interface Chosen {
  name: string;
  harness: Harness;
  args: string[];
}

/** Starts a harness on a new thread. */
export async function newThread(broker: Broker, options: NewOptions): Promise<Running> {
  const { host, sandbox = null } = options;
  const chosen = await chooseForNew(broker, options);
  const env = sandbox === null ? undefined : await readySandbox(broker, sandbox, chosen.name, options);
  const usual = sandbox === null ? (await broker.settings()).hosts[host]?.directory : undefined;
  const typed = underWorkspace(sandbox, options.directory ?? usual ?? ".");
  return launchNew(broker, options, chosen, await resolveDirectory(broker, host, sandbox, typed), env);
}

/** Asks no host, so a mistake is found before anything is made. */
export async function chooseForNew(broker: Broker, options: NewOptions): Promise<Chosen> {
  const { host } = options;
  if (options.name !== undefined) checkName(options.name);
  const name = options.harness ?? (await broker.settings()).hosts[host]?.harness;
  if (!name) {
    throw new Refusal("bad_usage", "Which harness?", { kind: "name_harness", host });
  }
  return { name, ...(await chooseHarness(broker, name, options)) };
}

/** `directory` is as the host has resolved it. */
export async function launchNew(
  broker: Broker,
  options: NewOptions,
  { name, harness, args }: Chosen,
  directory: string,
  env?: Record<string, string>,
): Promise<Running> {
  const { host, prompt, sandbox = null } = options;
  const id = options.id ?? harness.newId?.() ?? null;
  const invocation = harness.start({ id, directory, prompt }, args);
  const place = { host, sandbox, directory, harness: name, storeKey: null, thread: id, mustExist: false, env };
  const threadName = options.name && checkName(options.name);
  const starting = startRun(broker, { ...options, ...place, threadName, invocation, mode: "interactive" });
  // The next reply's schema loads while the host is busy.
  const [{ status, run, storeKey }] = await Promise.all([starting, setImmediate().then(FAMILIES.threads)]);
  try {
    const { thread } = await resolveThread(broker, makeRef(host, run, storeKey));
    if (threadName) await (await import("../threads/marks.js")).warnOfNamesakes(broker, thread);
    return { status, run, thread };
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
    // The harness has already ended, without making a thread.
    const { readExit } = await import("./attach.js");
    throw harnessFailed({ harness: name, host }, await readExit(broker, { host, sandbox }, run));
  }
}

/** Gives the variables to pass in. */
async function readySandbox(
  broker: Broker,
  name: string,
  harness: string,
  options: NewOptions,
): Promise<Record<string, string>> {
  const { host, sandboxOptions, unattended, idleMs } = options;
  const { prepareSandbox } = await import("../sandboxes/launch.js");
  return (await prepareSandbox(broker, host, name, { ...sandboxOptions, harness, unattended, idleMs, create: true }))
    .env;
}
