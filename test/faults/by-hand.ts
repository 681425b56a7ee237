import { setTimeout as sleep } from "node:timers/promises";
import type { Machine } from "../support/lab/machine.js";
import type { ByHand } from "./checker.js";
import type { ClientName } from "./plan.js";
import { now, type Session } from "./session.js";

/**
 * Opens a thread by hand, as someone would in a tmux on its host, while operations on it go on.
 *
 * Mooring can only keep out of the way of a writer that came first. So this one asks, once it is up, whether a lease is
 * held. If so it leaves, having written nothing. If not, it writes a turn and stays. False if it did not get that far.
 */
export async function writeByHand(
  session: Session,
  client: ClientName,
  thread: string,
  lastsMs: number,
  isDown: (host: Machine) => boolean,
): Promise<boolean> {
  const before = await session.look(client, thread);
  if (before?.state !== "saved" || before.sandbox) return false;
  const host = session.fleet.hosts[before.host];
  if (isDown(host)) return false;

  const visit: ByHand = { thread, text: `[by hand ${session.byHand.length}]`, from: now(), until: Infinity };
  session.byHand.push(visit);
  const writer = host.spawn(["claude", "--resume", thread], { cwd: "app" });
  const isUp = await writer.waitFor(/^> /m).then(
    () => true,
    () => false,
  );
  const after = isUp ? await session.look(client, thread) : undefined;
  // "saved" would be Mooring's failure to see it, which must not excuse what Mooring does next.
  if (after?.ref === before.ref && ["external", "saved"].includes(after.state)) {
    visit.first = now();
    writer.stdin.write(`${visit.text}\r`);
    await sleep(lastsMs);
  }
  writer.signal("SIGTERM");
  await writer.exited;
  visit.until = now();
  return visit.first !== undefined;
}
