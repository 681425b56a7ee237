import { nameThread, newKey } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { explain, heldBy, notGranted } from "../refusals.js";
import { underWorkspace } from "../sandboxes/directory.js";
import { type Located, relocate } from "../threads/resolve.js";
import { chooseHarness, resolveDirectory } from "./launch.js";
import { namedLaunchOptions, type ResumeOptions, type Running, resumeThread } from "./resume.js";
import { stopThread } from "./stop.js";

export interface TakeoverOptions extends ResumeOptions {
  /** End a writer that cannot simply be taken over. */
  stop?: boolean;
  /** Relaunch the harness with only its read-only tools. */
  restricted?: boolean;
  /** Repeating a takeover with the same key gives the same grant, and fences nobody again. */
  key?: string;
}

export interface TakenOver extends Running {
  /** The grant to attach with. Without a screen, control is left free. */
  epoch: number;
  /** Who had control. */
  from: string | null;
}

const RESTRICTED_IDLE_MS = 30 * 60_000;

/** Takes control of the thread's run, starting one if need be. It needs nothing from the earlier client. */
export async function takeOver(broker: Broker, found: Located, options: TakeoverOptions): Promise<TakenOver> {
  const asked = {
    storeKey: found.site.key,
    id: found.thread.id,
    client: broker.client,
    key: options.key ?? newKey("k"),
  };
  if (options.key !== undefined) {
    // Before anything is stopped or launched.
    const { grant } = await broker.ask(found.host, "handoffs.recall", { ...asked, run: found.live.run?.id ?? null });
    if (grant) return { status: "running", thread: found.thread, ...grant };
  }
  const running = await ensureRun(broker, found, options);
  const { thread, run } = running;
  const request = { ...asked, run, hold: options.screen !== undefined };
  const answer = await broker.change(found.host, "handoffs.takeover", request);
  if (answer.kind === "watching") throw new Refusal("failed", "The keeper gave a view instead of control.");
  if (answer.kind !== "granted") throw notGranted(thread, answer);
  const now = options.screen ? thread : (await relocate(broker, found)).thread;
  return { ...running, thread: now, epoch: answer.epoch, from: answer.from ?? null };
}

async function ensureRun(broker: Broker, found: Located, options: TakeoverOptions): Promise<Running> {
  const { thread, live } = found;
  const { restricted = false } = options;
  // Whatever would refuse the launch must do so before anything is stopped.
  await checkLaunch(broker, thread, options);
  let current = found;
  if (options.stop && isWriterInTheWay(found, options)) {
    await checkRelaunch(broker, found, options);
    await stopThread(broker, found);
    current = await relocate(broker, found);
  } else if (restricted && live.run && !live.run.restricted) {
    const message = `${nameThread(thread)} is running, and restricting it takes a new launch.`;
    throw new Refusal("held", message, { kind: "stop_and_restrict", thread });
  }
  const idleMs = options.idleMs ?? (restricted && !current.live.run ? RESTRICTED_IDLE_MS : undefined);
  return resumeThread(broker, current, { ...options, idleMs }, restricted);
}

/** Whether the thread has a writer that cannot simply be taken over as it is. */
function isWriterInTheWay({ thread, live }: Located, options: TakeoverOptions): boolean {
  const { state, run, job } = live;
  if (state === "saved") return false;
  // The user says that there is none.
  if (state === "unknown" && options.assumeStopped) return false;
  // It is not a live run of Mooring's.
  if (!run || (state !== "starting" && state !== "running")) return true;
  // It has no keyboard, or is only a view of the harness's own background job.
  if ((run.mode !== "interactive" && run.mode !== "join") || job !== null) return true;
  // It is showing another thread.
  if (run.thread !== thread.id) return true;
  // It was not launched as the user now asks.
  return (options.restricted && !run.restricted) || namedLaunchOptions(options).length > 0;
}

async function checkLaunch(broker: Broker, thread: Thread, options: TakeoverOptions): Promise<void> {
  const { harness } = await chooseHarness(broker, thread.harness, options);
  if (!options.restricted) return;
  if (!harness.restricted) {
    const message = `${thread.harness} cannot be limited to read-only tools.`;
    throw new Refusal("refused", message, { kind: "leave_out", flag: "--restricted" });
  }
  if (options.unattended || options.args?.length) {
    throw new Refusal("bad_usage", "--restricted cannot go with --unattended or arguments for the harness.");
  }
}

/** Refuses to stop a writer whose thread could not be opened again. */
async function checkRelaunch(
  broker: Broker,
  { host, thread, summary, live }: Located,
  options: TakeoverOptions,
): Promise<void> {
  // In the middle of a move, a delete or a restore the thread is in no store.
  if (!summary && !live.run && (live.state === "moving" || live.state === "ending")) {
    throw explain(heldBy(live), thread, "taken over");
  }
  if (thread.id === null || summary === null) {
    const message = `${nameThread(thread)} has no saved conversation yet, so it could not be launched again.`;
    throw new Refusal("refused", message);
  }
  const directory = underWorkspace(thread.sandbox, options.directory ?? thread.directory ?? ".");
  await resolveDirectory(broker, host, thread.sandbox, directory);
}
