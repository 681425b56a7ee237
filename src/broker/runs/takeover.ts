import { MooringError } from "../../core/errors.js";
import { nameThread, newKey, typeThread } from "../../core/names.js";
import * as replies from "../../hosts/replies.js";
import { recalled } from "../../hosts/sharing-replies.js";
import type { Broker } from "../broker.js";
import { notGranted } from "../refusals.js";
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
  const asked = { store: found.site.key, id: found.thread.id, client: broker.client, key: options.key ?? newKey("k") };
  if (options.key !== undefined) {
    // Before anything is stopped or launched.
    const { grant } = await broker.call(found.host, "handoffs.recall", { ...asked, run: found.live.run?.id }, recalled);
    if (grant) return { status: "running", thread: found.thread, ...grant };
  }
  const running = await ensureRun(broker, found, options);
  const { thread, run } = running;
  const request = { ...asked, run, hold: options.screen !== undefined };
  const answer = await broker.change(found.host, "handoffs.takeover", request, replies.grant);
  if (answer.kind === "watching") throw new MooringError("failed", "The keeper gave a view instead of control.");
  if (answer.kind !== "granted") throw notGranted(thread, answer);
  const now = options.screen ? thread : (await relocate(broker, found)).thread;
  return { ...running, thread: now, epoch: answer.epoch, from: answer.from ?? null };
}

async function ensureRun(broker: Broker, found: Located, options: TakeoverOptions): Promise<Running> {
  const { thread, live } = found;
  const { restricted = false } = options;
  // Whatever would refuse the launch must do so before anything is stopped.
  const { harness } = await chooseHarness(broker, thread.harness, options);
  if (restricted && !harness.restricted) {
    throw new MooringError(
      "refused",
      `${thread.harness} cannot be limited to read-only tools.`,
      "Leave out --restricted.",
    );
  }
  if (restricted && (options.unattended || options.args?.length)) {
    throw new MooringError("bad_usage", "--restricted cannot go with --unattended or arguments for the harness.");
  }
  const hasKeyboard =
    ["starting", "running"].includes(live.state) && ["interactive", "join"].includes(live.run?.mode ?? "");
  const needsLaunch = (restricted && !live.run?.restricted) || namedLaunchOptions(options).length > 0;
  const isInTheWay =
    live.state !== "saved" && (!hasKeyboard || needsLaunch || live.job !== null || live.run?.thread !== thread.id);
  let current = found;
  if (options.stop && isInTheWay && !(live.state === "unknown" && options.assumeStopped)) {
    if (thread.id === null || found.summary === null) {
      throw new MooringError(
        "refused",
        `${nameThread(thread)} has no saved conversation yet, so it could not be launched again.`,
      );
    }
    const directory = underWorkspace(thread.sandbox, options.directory ?? thread.directory ?? ".");
    await resolveDirectory(broker, found.host, thread.sandbox, directory);
    await stopThread(broker, found);
    current = await relocate(broker, found);
  } else if (restricted && live.run && !live.run.restricted) {
    const hint = `End the run first: mooring takeover --restricted --stop ${typeThread(thread)}`;
    throw new MooringError("held", `${nameThread(thread)} is running, and restricting it takes a new launch.`, hint);
  }
  const idleMs = options.idleMs ?? (restricted && !current.live.run ? RESTRICTED_IDLE_MS : undefined);
  return resumeThread(broker, current, { ...options, idleMs }, restricted);
}
