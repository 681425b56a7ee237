import { SANDBOX_NAME, type SandboxAddress } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import { type HeldSandbox, type HoldOptions, holdSandbox } from "../../sandboxes/held.js";
import type { Broker } from "../broker.js";

export async function withSandbox<T>(
  broker: Broker,
  { host, name }: SandboxAddress,
  options: HoldOptions,
  work: (sandbox: HeldSandbox) => Promise<T>,
): Promise<T> {
  if (!SANDBOX_NAME.test(name)) {
    throw new Refusal("bad_usage", `"${name}" cannot name a sandbox.`, { kind: "rename_sandbox" });
  }
  // Cancelling ends the wait for the lock. Work on a container that has begun is finished or undone.
  return broker.uncancellable().withHelper(host, (helper) => holdSandbox(helper, name, options, broker.context, work));
}
