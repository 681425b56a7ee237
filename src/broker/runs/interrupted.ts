import pLimit from "p-limit";
import { makeRef } from "../../catalog/to-thread.js";
import { hasCode, type MooringError, toMooringError } from "../../core/errors.js";
import { nameThread } from "../../core/names.js";
import { Refusal, wordRemedies } from "../../core/remedies.js";
import type { Thread } from "../../core/thread.js";
import { findFlag } from "../../harnesses/arguments.js";
import type { InterruptedLaunch } from "../../protocol/runs.js";
import type { Broker } from "../broker.js";
import { askHosts, withoutAliases } from "../fleet.js";
import { relocate, resolveThread } from "../threads/resolve.js";
import { chooseHarness } from "./launch.js";
import { resumeThread } from "./resume.js";

export interface Restarted {
  threads: Thread[];
  /** The refs of those among them that had run unattended. */
  wereUnattended: string[];
  errors: MooringError[];
}

/** Harnesses are heavy to start, and the host has only just come up. */
const STARTS_AT_ONCE = 4;

/**
 * Starts each interrupted run again with the options that it had. One that was unattended gets its permission prompts
 * back, unless `unattended` is given.
 */
export async function resumeInterrupted(
  broker: Broker,
  { host, unattended = false }: { host?: string; unattended?: boolean },
): Promise<Restarted> {
  const hosts = host === undefined ? await broker.hosts() : [host];
  const answers = await Promise.all(askHosts(hosts, (one) => broker.ask(one, "runs.interrupted", {})));
  const result: Restarted = { threads: [], wereUnattended: [], errors: answers.flatMap(({ error }) => error ?? []) };
  const answered = answers.flatMap((answer) => (answer.error ? [] : { host: answer.host, ...answer.value }));
  const restartOn = async (host: string, launches: InterruptedLaunch[]): Promise<void> => {
    await pLimit(STARTS_AT_ONCE).map(launches, async (launch) => {
      try {
        const started = await restart(broker, host, launch, unattended);
        if (started) result.threads.push(started.thread);
        if (started?.wasUnattended) result.wereUnattended.push(started.thread.ref);
      } catch (error) {
        result.errors.push(toMooringError(error));
      }
    });
  };
  await Promise.all(
    withoutAliases(answered, ({ account }) => account).map(({ host, launches }) => restartOn(host, launches)),
  );
  return result;
}

/** Gives nothing for a thread that has a writer again. */
async function restart(
  broker: Broker,
  host: string,
  { storeKey, id, directory, restart: had }: InterruptedLaunch,
  mayBeUnattended: boolean,
): Promise<{ thread: Thread; wasUnattended: boolean } | undefined> {
  const located = await resolveThread(broker, makeRef(host, id, storeKey));
  const { thread } = located;
  if (!thread.interrupted && thread.state !== "unknown") return undefined;
  const notRestarted = `${nameThread(thread)} is not restarted`;
  if (!had?.args) {
    const why = had ? "its arguments were not kept, since one looked like a secret" : "its options cannot be read";
    throw new Refusal("refused", `${notRestarted}: ${why}.`, { kind: "resume", thread });
  }
  const { harness, args } = await chooseHarness(broker, thread.harness, { args: had.args });
  const byArguments = Boolean(findFlag(args, harness.unattended ?? []) || harness.alsoUnattended?.test(args.join(" ")));
  if (byArguments && !mayBeUnattended) {
    const message = `${notRestarted}: its arguments make it run unattended.`;
    throw new Refusal("refused", message, { kind: "restart_unattended", thread });
  }
  const byOption = had.unattended && Boolean(harness.unattended?.length);
  const options = { directory, args: had.args, idleMs: had.idleMs ?? undefined };
  try {
    const unattended = had.unattended && mayBeUnattended;
    const running = await resumeThread(broker, located, { ...options, unattended }, had.restricted);
    if (byOption && !unattended) {
      const hint = wordRemedies([{ kind: "relaunch_unattended", thread, ...options }]);
      broker.warn(`${nameThread(thread)} ran unattended, and now asks for permission.\n  ${hint}`);
    }
    return { thread: running.thread, wasUnattended: byOption || byArguments };
  } catch (error) {
    // Another client may have restarted it just now.
    if (hasCode(error, "bad_usage", "held") && (await relocate(broker, located)).thread.run) return undefined;
    throw error;
  }
}
