import { hasCode, type MooringError } from "../../core/errors.js";
import type { SandboxAddress } from "../../core/names.js";
import { Refusal, type Remedy } from "../../core/remedies.js";
import { listSome } from "../../core/text.js";
import { describeOccupants, whileAwake } from "../../sandboxes/container.js";
import type { HeldSandbox } from "../../sandboxes/held.js";
import { workOfSandbox } from "../../sandboxes/workspace.js";
import { findUnpulled } from "../../workspaces/unpulled.js";
import type { Broker } from "../broker.js";
import { withSandbox } from "./access.js";

export interface RemovalOptions {
  /** End its runs and shells, instead of refusing. */
  stop?: boolean;
  /** Do not look for work that was never pulled. */
  force?: boolean;
  /** Go on if the engine does not answer. */
  assumeStopped?: boolean;
}

/** Says whether there was anything to stop. */
export function stopSandbox(broker: Broker, address: SandboxAddress): Promise<boolean> {
  return withSandbox(broker, address, { offline: true }, (sandbox) => stop(broker, sandbox));
}

async function stop(broker: Broker, sandbox: HeldSandbox): Promise<boolean> {
  const { engine, container } = sandbox;
  const status = sandbox.record.engine && (await engine.find(container))?.status;
  if (status !== "running" && status !== "paused") return false;
  // A frozen harness cannot save its work.
  if (status === "paused") await engine.unpause(container);
  try {
    await sandbox.ask("sandbox.drain", { client: broker.client });
  } finally {
    await engine.stop(container);
  }
  return true;
}

/** Gives the ref of its entry in the trash. */
export function removeSandbox(broker: Broker, address: SandboxAddress, options: RemovalOptions): Promise<string> {
  return withSandbox(broker, address, { offline: options.force }, async (sandbox) => {
    try {
      if (options.stop) await stopForRemoval(broker, sandbox, options);
      else await refuseIfBusy(sandbox);
      if (!options.force) await refuseIfUnpulled(sandbox);
      if (sandbox.record.engine) await sandbox.engine.remove(sandbox.container);
    } catch (error) {
      if (!hasCode(error, "unknown_state")) throw error;
      // A container that answers, even as paused, is no matter for assumption.
      const isSilent = await sandbox.engine.find(sandbox.container).then(
        () => false,
        () => true,
      );
      if (!isSilent || !options.assumeStopped || !options.force) throw withRemedy(error, sandbox, isSilent);
    }
    const entry = await sandbox.ask("sandbox.trash", { client: broker.client, force: options.force ?? false });
    return `${sandbox.host}:${entry}`;
  });
}

/** A removal that is going to be refused stops nothing. */
async function stopForRemoval(broker: Broker, sandbox: HeldSandbox, { force }: RemovalOptions): Promise<void> {
  if (!force && (await sandbox.engine.find(sandbox.container))?.status === "running") await refuseIfUnpulled(sandbox);
  await stop(broker, sandbox);
}

function withRemedy({ message }: MooringError, { address }: HeldSandbox, isSilent: boolean): MooringError {
  const kind = isSilent ? "assume_engine_gone" : "stop_and_remove_sandbox";
  return new Refusal("unknown_state", `${address} was not removed: ${message}`, { kind, address });
}

async function refuseIfBusy(sandbox: HeldSandbox): Promise<void> {
  const busy = describeOccupants(await sandbox.occupants());
  if (busy)
    throw new Refusal("held", `${sandbox.address} has ${busy}.`, {
      kind: "stop_and_remove_sandbox",
      address: sandbox.address,
    });
}

async function refuseIfUnpulled(sandbox: HeldSandbox): Promise<void> {
  const { address } = sandbox;
  const anyway: Remedy = { kind: "remove_anyway", address };
  if (!(await sandbox.ask("sandbox.has_work", {}))) return;
  const unpulled = await whileAwake(sandbox, () => findUnpulled(workOfSandbox(sandbox))).catch((error) => {
    if (!hasCode(error, "failed")) throw error;
    throw new Refusal("would_lose_work", `${address} may have work that was never pulled. ${error.message}`, anyway);
  });
  if (unpulled.length === 0) return;
  throw new Refusal(
    "would_lose_work",
    `${address} has work that was never pulled: ${listSome(unpulled)}.`,
    { kind: "see_work", address },
    { kind: "pull_work", address },
    anyway,
  );
}
