import type { Catalog } from "../../catalog/catalog.js";
import { Refusal, wordWarning } from "../../core/remedies.js";
import type { Helper } from "../../hosts/helper.js";
import type { Change, Progress } from "../../protocol/threads.js";
import type { Broker } from "../broker.js";

const LIST_LIMIT_MS = 180_000;
const MAX_THREADS = 1_000_000;
const MAX_LISTING_BYTES = 256 << 20;

/** Brings the catalog up to date with one host, and gives the host's warnings. */
export function refreshHost(broker: Broker, host: string): Promise<string[]> {
  return broker.withHelper(host, async (helper) => {
    // Loading holds up a login, but costs nothing now, while Python starts on the host.
    const catalog = await broker.catalog();
    try {
      return await refresh(catalog, helper);
    } catch (error) {
      if ((error as Error).name !== "SqliteError") throw error;
      await broker.replaceCatalog(catalog, error as Error);
      return refresh(await broker.catalog(), helper);
    }
  });
}

async function refresh(catalog: Catalog, helper: Helper): Promise<string[]> {
  const { host } = helper;
  const cursor = catalog.host(host)?.cursor ?? null;
  const options = { timeoutMs: LIST_LIMIT_MS, isFirstContact: cursor === null };
  const { reply, stream } = await helper.open("threads.changes", { cursor }, options);
  // The host reads the transcripts only now, and one on a hung mount would never end.
  const late = (): unknown => stream.destroy(new Refusal("unreachable", `${host} did not list in time.`));
  const timer = setTimeout(late, LIST_LIMIT_MS);
  const lines = helper.readLines("threads.changes", stream, MAX_LISTING_BYTES);
  const { changes, ...progress } = await readChanges(host, lines).finally(() => clearTimeout(timer));
  catalog.apply(host, cursor, { ...reply, ...progress }, changes);
  return reply.warnings.map((warning) => wordWarning(warning, host));
}

async function readChanges(
  host: string,
  lines: AsyncIterable<Change[] | Progress>,
): Promise<Progress & { changes: Change[] }> {
  const changes: Change[] = [];
  for await (const line of lines) {
    if (!Array.isArray(line)) return { ...line, changes };
    for (const change of line) changes.push(change);
    if (changes.length > MAX_THREADS) throw new Refusal("too_large", `${host} lists over a million threads.`);
  }
  throw new Refusal("failed", `The listing of ${host} ended early.`, { kind: "retry" });
}
