import { MooringError } from "../../core/errors.js";
import { Git } from "../../sandboxes/git.js";
import { type Pulled, pullWork } from "../../sandboxes/pull.js";
import { diffWork } from "../../sandboxes/work-out.js";
import type { Broker } from "../broker.js";
import { type SandboxAddress, withSandbox } from "../sandboxes/access.js";

export function diffSandbox(broker: Broker, address: SandboxAddress, stat: boolean): Promise<string> {
  return withSandbox(broker, address, {}, (sandbox) => diffWork(sandbox, stat));
}

/** Brings the work to a branch of the repository that `directory` is in. */
export async function pullSandbox(
  broker: Broker,
  address: SandboxAddress,
  directory: string,
  branch = `mooring/${address.name}`,
): Promise<Pulled> {
  const git = new Git(directory);
  if (!(await git.isRepository())) {
    const hint = "Run this in the checkout that should get the branch, or in a new one after git init.";
    throw new MooringError("bad_usage", `${directory} is not in a git repository.`, hint);
  }
  return withSandbox(broker, address, {}, (sandbox) => pullWork(sandbox, git, branch));
}
