import type { SandboxAddress } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import { Git } from "../../sandboxes/git.js";
import { type Pulled, pullWork } from "../../sandboxes/pull.js";
import { diffWork } from "../../sandboxes/work-out.js";
import type { Broker } from "../broker.js";
import { withSandbox } from "../sandboxes/access.js";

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
    throw new Refusal("bad_usage", `${directory} is not in a git repository.`, { kind: "enter_checkout" });
  }
  return withSandbox(broker, address, {}, (sandbox) => pullWork(sandbox, git, branch));
}
