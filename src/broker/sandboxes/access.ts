import { MooringError } from "../../core/errors.js";
import { type HeldSandbox, type HoldOptions, holdSandbox } from "../../sandboxes/held.js";
import type { Broker } from "../broker.js";

export interface SandboxAddress {
  host: string;
  name: string;
}

/** The helper's `sandboxes/folder.py` has the same rule. */
export const SANDBOX_NAME = /^[A-Za-z0-9][\w.-]{0,47}$/;

export async function withSandbox<T>(
  broker: Broker,
  { host, name }: SandboxAddress,
  options: HoldOptions,
  work: (sandbox: HeldSandbox) => Promise<T>,
): Promise<T> {
  if (!SANDBOX_NAME.test(name)) {
    const hint = "Use up to 48 letters, digits, _, . and -, starting with a letter or a digit.";
    throw new MooringError("bad_usage", `"${name}" cannot name a sandbox.`, hint);
  }
  return holdSandbox(await broker.link(host), name, options, broker, work);
}
