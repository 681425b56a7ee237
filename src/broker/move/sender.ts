import type { Checkout } from "../../protocol/move.js";
import { whileAwake } from "../../sandboxes/container.js";
import { inSandbox } from "../../sandboxes/workspace.js";
import { onHost } from "../../workspaces/on-host.js";
import type { Sender } from "../../workspaces/packed.js";
import type { Broker } from "../broker.js";
import { withSandbox } from "../sandboxes/access.js";
import type { Located } from "../threads/resolve.js";

/** Lends `use` the checkout of a thread that is moving. A sandbox's is read inside, where what it has planted can do no harm. */
export function withSender<T>(
  broker: Broker,
  { host, site }: Located,
  { root, branch }: Checkout,
  use: (sender: Sender) => Promise<T>,
): Promise<T> {
  if (site.sandbox === null) return broker.withHelper(host, (helper) => use({ workspace: onHost(helper, root) }));
  return withSandbox(broker, { host, name: site.sandbox }, {}, (sandbox) =>
    whileAwake(sandbox, () => use({ workspace: inSandbox(sandbox, root), untrusted: { branch } })),
  );
}
