import { MooringError } from "../../core/errors.js";
import type { Change, Progress } from "../../hosts/replies.js";
import type { Broker } from "../broker.js";

const LIST_LIMIT_MS = 180_000;
const MAX_THREADS = 1_000_000;
const MAX_LISTING_BYTES = 256 << 20;

/** Brings the catalog up to date with one host, and gives the host's warnings. */
export async function refreshHost(broker: Broker, host: string, mayRetry = true): Promise<string[]> {
  const link = await broker.link(host);
  // Loading holds up a login, but costs nothing now, while Python starts on the host.
  const catalog = await broker.catalog();
  try {
    const cursor = catalog.host(host)?.cursor ?? null;
    // A new host is about to ask for the helper, and that upload must not wait for the schemas to load.
    const loading = Promise.resolve(cursor ?? link.ready).then(() => import("../../hosts/replies.js"));
    const inventory = loading.then((replies) => replies.inventory);
    const [{ reply, stream }, replies, { readJsonLines }] = await Promise.all([
      link.open("threads.changes", { cursor }, inventory, { timeoutMs: LIST_LIMIT_MS }),
      loading,
      import("../../hosts/wire/json-lines.js"),
    ]);
    // The host reads the transcripts only now, and one on a hung mount would never end.
    const late = (): unknown => stream.destroy(new MooringError("unreachable", `${host} did not list in time.`));
    const timer = setTimeout(late, LIST_LIMIT_MS);
    const lines = readJsonLines(stream, replies.changes, MAX_LISTING_BYTES);
    const { changes, ...progress } = await readChanges(host, lines).finally(() => clearTimeout(timer));
    catalog.apply(host, cursor, { ...reply, ...progress }, changes);
    return reply.warnings;
  } catch (error) {
    if (!mayRetry || (error as Error).name !== "SqliteError") throw error;
    await broker.replaceCatalog(catalog, error as Error);
    return refreshHost(broker, host, false);
  }
}

async function readChanges(
  host: string,
  lines: AsyncIterable<Change[] | Progress>,
): Promise<Progress & { changes: Change[] }> {
  const changes: Change[] = [];
  for await (const line of lines) {
    if (!Array.isArray(line)) return { ...line, changes };
    for (const change of line) changes.push(change);
    if (changes.length > MAX_THREADS) throw new MooringError("too_large", `${host} lists over a million threads.`);
  }
  throw new MooringError("failed", `The listing of ${host} ended early.`, "Try again.");
}
