import { findRowsTitled } from "../../catalog/query.js";
import type { Thread } from "../../core/thread.js";
import type { Broker } from "../broker.js";
import { knownHosts, readCatalog, refreshHosts } from "./list.js";

/** The threads on these hosts whose title or name has the word, in the order of a listing. */
export async function findTitled(broker: Broker, names: string[], word: string): Promise<Thread[]> {
  const { hosts } = await refreshHosts(broker, { hosts: names });
  const catalog = await broker.catalog();
  const rowIds = (await knownHosts(broker, hosts)).flatMap((host) => findRowsTitled(catalog, host, word));
  return (await readCatalog(broker, hosts, {}, rowIds)).map(({ thread }) => thread);
}
