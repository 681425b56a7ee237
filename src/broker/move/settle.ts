import { MooringError } from "../../core/errors.js";
import { shellWord } from "../../core/text.js";
import * as replies from "../../hosts/move-replies.js";
import type { Broker } from "../broker.js";

interface Side {
  host: string;
  entry: replies.MoveEntry;
}

/** A move that has come to its end. Without `arrival`, the thread stayed where it was. */
export interface Settled {
  source: Side;
  arrival?: Side;
}

/**
 * Gets the source's verdict, has the destination act on it, and tells the source. Each step may be repeated, by any
 * client. Gives nothing if none of `sources` has heard of the move.
 */
export async function settleMove(
  broker: Broker,
  move: string,
  sources: string[],
  destinations: string[],
): Promise<Settled | undefined> {
  const source = await askInTurn(broker, sources, "move.decide", { move });
  if (!source?.entry.move) return undefined;
  const { peer, abandoned } = source.entry.move;
  const committed = source.entry.move.committed && !abandoned;
  const concluding = askInTurn(broker, destinations, "move.conclude", { move, committed });
  if (!committed) {
    // The thread is usable where it was. A staged copy that is out of reach goes when the move is repeated.
    await concluding.catch((error: Error) => broker.trace(`A staged copy may remain: ${error.message}`));
    return { source };
  }
  const arrival = await concluding;
  if (!arrival) {
    const message = `The thread has left ${source.host} for ${peer.host}, but no host that was asked has its staged copy.`;
    throw new MooringError("refused", message, `Finish that move first, with the name that ${peer.host} has here.`);
  }
  await broker.change(source.host, "move.confirm", { move }, replies.entry.nullable());
  if (arrival.entry.state === "undone") {
    const hint = `Bring it back: mooring trash restore --copy ${shellWord(`${source.host}:${source.entry.id}`)}`;
    throw new MooringError("failed", `The store on ${arrival.host} that it was going to has been removed.`, hint);
  }
  return { source, arrival };
}

/** Ends the moves of a thread that are open on any of `hosts`. Their other sides may also be on any added host. */
export async function settlePending(broker: Broker, id: string, hosts: string[]): Promise<Settled[]> {
  const open = await Promise.all(hosts.map((host) => broker.call(host, "move.pending", { id }, replies.pending)));
  const candidates = [...new Set([...hosts, ...(await broker.hosts())])];
  const settled: Settled[] = [];
  for (const move of new Set(open.flat())) {
    const one = await settleMove(broker, move, candidates, candidates);
    if (!one) {
      const message = "A move of the thread is not finished, and only the host that it came from can say how it ends.";
      throw new MooringError("refused", message, "Repeat the move with that host named: mooring move HOST:ID …");
    }
    settled.push(one);
  }
  return settled;
}

/** The first host that has a part in the move. One that fails matters only if no other has. */
async function askInTurn(broker: Broker, hosts: string[], method: string, params: object): Promise<Side | undefined> {
  let failure: unknown;
  for (const host of hosts) {
    try {
      const entry = await broker.change(host, method, params, replies.entry.nullable());
      if (entry) return { host, entry };
    } catch (error) {
      failure ??= error;
    }
  }
  if (failure) throw failure;
  return undefined;
}
