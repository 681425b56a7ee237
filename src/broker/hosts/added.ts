import { readAddedHosts, setHostAdded } from "../../core/client-files.js";
import type { MooringError } from "../../core/errors.js";
import { Refusal } from "../../core/remedies.js";
import { checkHostName } from "../../hosts/open-link.js";
import { readSshHostNames } from "../../hosts/ssh-names.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { readCatalog } from "../threads/list.js";
import { refreshHost } from "../threads/refresh.js";

/** What came of trying a host that has just been added. */
export interface Tried {
  name: string;
  /** How many threads each harness has there. */
  threads: Record<string, number>;
  error?: MooringError;
}

/** Adds the hosts, and then tries each. One that fails stays added, since it may only be down. */
export async function addHosts(broker: Broker, hosts: string[]): Promise<Tried[]> {
  hosts.forEach(checkHostName);
  for (const host of hosts) if (host !== "local") setHostAdded(broker.folders, host, true);
  const answers = await Promise.all(askHosts([...new Set(hosts)], (host) => countThreads(broker, host)));
  return answers.map((answer) =>
    answer.error
      ? { name: answer.host, threads: {}, error: answer.error }
      : { name: answer.host, threads: answer.value },
  );
}

/** The names in the SSH configuration that have not been added. None is contacted. */
export async function suggestHosts(broker: Broker): Promise<string[]> {
  const added = await broker.hosts();
  return readSshHostNames(broker.state.sshConfig).filter((name) => !added.includes(name));
}

async function countThreads(broker: Broker, host: string): Promise<Record<string, number>> {
  await refreshHost(broker, host);
  const counts = new Map<string, number>();
  for (const { thread } of await readCatalog(broker, [{ name: host, status: "ok" }], {})) {
    counts.set(thread.harness, (counts.get(thread.harness) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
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
