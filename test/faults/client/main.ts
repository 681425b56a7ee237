// A client that lives on, so that an operation costs neither a start of Node nor a login. It runs in a lab machine.
import { createInterface } from "node:readline";
import { Broker, SILENT } from "../../../src/broker/broker.js";
import { ClientState } from "../../../src/broker/client-state.js";
import { exitStatuses, toMooringError } from "../../../src/core/errors.js";
import { findFolders } from "../../../src/core/folders.js";
import { openLink } from "../../../src/hosts/open-link.js";
import { LinkPool } from "../../../src/hosts/pool.js";
import type { News, Outcome, Request } from "./messages.js";
import { perform } from "./operations.js";

const links = new LinkPool((host, caller) =>
  openLink(host, { ...caller, sshConfig: process.env.MOORING_SSH_CONFIG, transport: "auto", connectTimeoutMs: 10_000 }),
);
const broker = new Broker(new ClientState(findFolders(), links), SILENT);

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { number, ...request }: Request & { number: number } = JSON.parse(line);
  const tell = (message: News | Outcome) => console.log(JSON.stringify({ number, ...message }));
  try {
    await perform(broker, request, tell);
    tell({ outcome: "done" });
  } catch (error) {
    const { code, message } = toMooringError(error);
    tell({ outcome: [3, 4].includes(exitStatuses[code]) ? "refused" : "failed", code, message });
  }
});
