import { once } from "node:events";
import type { SandboxAddress } from "../../core/names.js";
import { wake } from "../../sandboxes/container.js";
import type { Execution } from "../../sandboxes/engine.js";
import { INSIDE } from "../../sandboxes/plan.js";
import type { Broker } from "../broker.js";
import { withSandbox } from "./access.js";
import { checkExported, passVariables } from "./launch.js";

export interface ShellRequest {
  /** Empty for a shell. */
  command: string[];
  /** The terminal's type, if there is to be one. */
  term: string | undefined;
  env: string[] | undefined;
}

/** Starts a shell or a command in a sandbox. It is hung up when the link ends. */
export function openShell(broker: Broker, address: SandboxAddress, request: ShellRequest): Promise<Execution> {
  checkExported(request.env);
  return withSandbox(broker, address, {}, async (sandbox) => {
    const variables = { ...(await passVariables(broker, sandbox, request.env)), TERM: request.term ?? "dumb" };
    await wake(sandbox);
    const offer = await sandbox.open("sandbox.offer_shell", { variables });
    const argv = [...offer.reply, ...request.command];
    // Until it has connected to the helper, another command would not see it, and might replace the container.
    const [execution] = await Promise.all([
      sandbox.engine.execute(sandbox.container, { argv, directory: INSIDE.work, stdin: true, tty: !!request.term }),
      once(offer.stream, "data"),
    ]);
    return execution;
  });
}
