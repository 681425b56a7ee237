// The client half of ssh2. The package's index would also load its server, and Node's HTTP and TLS.
// Its types describe only that index.
import type * as ssh2 from "ssh2";
// @ts-expect-error
import agent from "ssh2/lib/agent.js";
// @ts-expect-error
import client from "ssh2/lib/client.js";
// @ts-expect-error
import keyParser from "ssh2/lib/protocol/keyParser.js";

export const Client: typeof ssh2.Client = client;
export const { BaseAgent, OpenSSHAgent }: Pick<typeof ssh2, "BaseAgent" | "OpenSSHAgent"> = agent;
export const { parseKey }: Pick<typeof ssh2.utils, "parseKey"> = keyParser;
