import { createRequire } from "node:module";
import type { BaseAgent, Client, OpenSSHAgent, utils } from "ssh2";

interface Ssh2 {
  Client: typeof Client;
  BaseAgent: typeof BaseAgent;
  OpenSSHAgent: typeof OpenSSHAgent;
  parseKey: typeof utils.parseKey;
}

let loaded: Ssh2 | undefined;

/** The client half of ssh2. The package's index would also load its server, and Node's HTTP and TLS. */
export function loadSsh2(): Ssh2 {
  const load = createRequire(import.meta.url);
  loaded ??= {
    Client: load("ssh2/lib/client.js"),
    ...load("ssh2/lib/agent.js"),
    ...load("ssh2/lib/protocol/keyParser.js"),
  } as Ssh2;
  return loaded;
}
