import { Refusal } from "../../core/remedies.js";
import type { TrashEntry } from "../../protocol/trash.js";
import type { Broker } from "../broker.js";

/** What one host records of a move. */
export interface Side {
  host: string;
  entry: TrashEntry;
}

/** A move that has come to its end. Without `arrival`, the thread stayed where it was. */
export interface EndedMove {
  source: Side;
  arrival?: Side;
}

/**
 * Gets the source's verdict, has the destination act on it, and tells the source. Each step may be repeated, by any
 * client. Gives nothing if none of `sources` has heard of the move.
 */
export async function concludeMove(
  broker: Broker,
  move: string,
  sources: string[],
  destinations: string[],
): Promise<EndedMove | undefined> {
  const source = await askInTurn(sources, (host) => broker.change(host, "move.decide", { move }));
  if (!source?.entry.move) return undefined;
  const { peer, abandoned } = source.entry.move;
  const committed = source.entry.move.committed && !abandoned;
  const concluding = askInTurn(destinations, (host) => broker.change(host, "move.conclude", { move, committed }));
  if (!committed) {
    // The thread is usable where it was. A staged copy that is out of reach goes when the move is repeated.
    await concluding.catch((error: Error) => broker.trace(`A staged copy may remain: ${error.message}`));
    return { source };
  }
  const arrival = await concluding;
  if (!arrival) {
    const message = `The thread has left ${source.host} for ${peer.host}, but no host that was asked has its staged copy.`;
    throw new Refusal("refused", message, { kind: "finish_move_to", host: peer.host });
  }
  await broker.change(source.host, "move.confirm", { move });
  if (arrival.entry.state === "undone") {
    const name = `${source.host}:${source.entry.id}`;
    throw new Refusal("failed", `The store on ${arrival.host} that it was going to has been removed.`, {
      kind: "restore",
      name,
      copy: true,
    });
  }
  return { source, arrival };
}

/** Ends the moves of a thread that are open on any of `hosts`. Their other sides may also be on any added host. */
export async function concludePending(broker: Broker, id: string, hosts: string[]): Promise<EndedMove[]> {
  const open = await Promise.all(hosts.map((host) => broker.ask(host, "move.pending", { id })));
  const candidates = [...new Set([...hosts, ...(await broker.hosts())])];
  const ended: EndedMove[] = [];
  for (const move of new Set(open.flat())) {
    const one = await concludeMove(broker, move, candidates, candidates);
    if (!one) {
      const message = "A move of the thread is not finished, and only the host that it came from can say how it ends.";
      throw new Refusal("refused", message, { kind: "name_source" });
    }
    ended.push(one);
  }
  return ended;
}

/** The first host that has a part in the move. One that fails matters only if no other has. */
async function askInTurn(
  hosts: string[],
  ask: (host: string) => Promise<TrashEntry | null>,
): Promise<Side | undefined> {
  let failure: unknown;
  for (const host of hosts) {
    try {
      const entry = await ask(host);
      if (entry) return { host, entry };
    } catch (error) {
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return undefined;
}
