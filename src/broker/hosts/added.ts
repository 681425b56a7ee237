import { readAddedHosts, setHostAdded } from "../../core/client-files.js";
import { Refusal } from "../../core/remedies.js";
import { checkHostName } from "../../hosts/open-link.js";
import type { Broker } from "../broker.js";

/** Contacts none of them. */
export async function addHosts(broker: Broker, hosts: string[]): Promise<void> {
  hosts.forEach(checkHostName);
  for (const host of hosts) if (host !== "local") setHostAdded(broker.folders, host, true);
}

/** Forgets the hosts and their cached threads. Gives those of them that had been added. */
export async function removeHosts(broker: Broker, hosts: string[]): Promise<string[]> {
  const configured = (await broker.settings()).hosts;
  for (const host of hosts) {
    if (host === "local") throw new Refusal("bad_usage", "local is this machine, and is always used.");
    if (Object.hasOwn(configured, host)) {
      throw new Refusal("bad_usage", `${host} is named in config.toml.`, { kind: "unconfigure_host", host });
    }
  }
  const added = readAddedHosts(broker.folders);
  for (const host of hosts) {
    setHostAdded(broker.folders, host, false);
    (await broker.catalog()).forgetHost(host);
  }
  return hosts.filter((host) => added.includes(host));
}
