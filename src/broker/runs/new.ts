import { makeRef } from "../../catalog/to-thread.js";
import { harnessFailed } from "../../core/endings.js";
import { hasCode } from "../../core/errors.js";
import { Refusal } from "../../core/remedies.js";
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
  /** For a harness with no store, whose one command makes the thread with this id or joins it. */
  id?: string;
  /** The name of the sandbox to run in, which is made if the host has none. */
  sandbox?: string;
  sandboxOptions?: SandboxOptions;
  screen?: Screen;
}

/** Starts a harness on a new thread. */
export async function newThread(broker: Broker, options: NewOptions): Promise<Running> {
  const { host, prompt } = options;
  const defaults = (await broker.settings()).hosts[host];
  const name = options.harness ?? defaults?.harness;
  if (!name) {
    throw new Refusal("bad_usage", "Which harness?", { kind: "name_harness", host });
  }
  const { harness, args } = await chooseHarness(broker, name, options);
  const sandbox = options.sandbox ?? null;
  const env = sandbox === null ? undefined : await readySandbox(broker, sandbox, name, options);
  const typed = options.directory ?? (sandbox === null ? defaults?.directory : undefined) ?? ".";
  const directory = await resolveDirectory(broker, host, sandbox, underWorkspace(sandbox, typed));
  const id = options.id ?? harness.newId?.() ?? null;
  const invocation = harness.start({ id, directory, prompt }, args);
  const place = { host, sandbox, directory, harness: name, storeKey: null, thread: id, mustExist: false, env };
  const { status, run, storeKey } = await startRun(broker, { ...options, ...place, invocation, mode: "interactive" });
  try {
    return { status, run, thread: (await resolveThread(broker, makeRef(host, run, storeKey))).thread };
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
