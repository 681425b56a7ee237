import { setTimeout as sleep } from "node:timers/promises";
import { useAgain } from "./aftermath.js";
import { check, type Evidence, type Violation } from "./checker.js";
import type { Fleet } from "./fleet.js";
import { type Fault, HOSTS, type Mix, makePlan, mixOf, RELEASED, type Step, THREADS } from "./plan.js";
import { Saboteur } from "./saboteur.js";
import { now, type Performed, Session } from "./session.js";

/** Steps under way at once. One that has stalled gives up its lane, and goes on beside the others. */
const LANES = 6;
const STALLED_MS = 2500;
const MAX_STALLED = 18;
const DRAIN_MS = 120_000;
const CLEAR_EVERY_MS = 2000;

/** One stretch of a campaign, on threads of its own. */
export interface Round {
  seed: number;
  mix: Mix;
  seconds: number;
  /** Those of the plan, without the ones that tried the threads afterwards. */
  operations: Performed[];
  /** Only those that found something to strike. */
  faults: (Fault & { time: number })[];
  /** What a client printed whenever it ended without being killed. */
  crashes: string[];
  /** Faults that the lab failed to inflict or to undo. */
  mishaps: string[];
  evidence: Evidence;
  violations: Violation[];
}

export async function runRound(fleet: Fleet, seed: number, size: number): Promise<Round> {
  const mix = mixOf(seed);
  // Its helpers would meet the damage.
  if (mix === "damage") await fleet.clients[RELEASED].kill();
  const session = new Session(fleet);
  const saboteur = new Saboteur(session);
  const homes = Array.from({ length: THREADS / HOSTS.length }, () => HOSTS).flat();
  const threads = await Promise.all(homes.map((host) => session.addThread(host)));
  const plan = makePlan(seed);
  const faults: Round["faults"] = [];
  const mishaps: string[] = [];
  const operations: Performed[] = [];
  const inflicted: Promise<void>[] = [];
  const underWay = new Map<Step, Promise<void>>();
  const began = now();

  async function inflict(fault: Fault): Promise<void> {
    await sleep(fault.delayMs);
    const time = now();
    try {
      if (await saboteur.inflict(fault)) faults.push({ ...fault, time });
    } catch (error) {
      mishaps.push(`${fault.kind}: ${error}`);
    }
  }

  async function take(step: Step): Promise<void> {
    let handoff: string | undefined;
    for (const { client, operation } of step.operations) {
      if (operation.kind === "take" && !handoff) break;
      const performed = await session.perform(client, threads[step.thread] ?? "", operation, handoff);
      operations.push(performed);
      ({ handoff } = performed);
    }
    underWay.delete(step);
  }

  async function lane(): Promise<void> {
    while (operations.length < size) {
      const step: Step = plan.next().value;
      if (step.fault) inflicted.push(inflict(step.fault));
      const taken = take(step);
      underWay.set(step, taken);
      await Promise.race([taken, sleep(STALLED_MS)]);
      // The timer keeps operations that hang for good from holding the campaign up: they are reported below.
      const limit = sleep(DRAIN_MS, true, { ref: false });
      while (underWay.size >= LANES + MAX_STALLED) if (await Promise.race([...underWay.values(), limit])) return;
    }
  }

  /** A `send --wait` rightly waits behind a draft, until a person takes that out of the box. */
  async function clearDrafts(): Promise<void> {
    for (const deadline = now() + DRAIN_MS / 1000; now() < deadline; ) {
      await Promise.race([Promise.all(underWay.values()), sleep(CLEAR_EVERY_MS)]);
      if (underWay.size === 0) return;
      const sends = [...underWay.keys()].filter((step) => step.operations[0]?.operation.kind === "send");
      for (const thread of new Set(sends.map((step) => threads[step.thread] ?? ""))) {
        const cleared = session.perform("laptop", thread, { kind: "resume", keys: ["\x15"] });
        await Promise.race([cleared, sleep(STALLED_MS)]);
      }
    }
  }

  await Promise.all(Array.from({ length: LANES }, lane));
  await Promise.all(inflicted);
  saboteur.setClocksRight();
  await clearDrafts();
  for (const step of underWay.keys()) {
    session.unusable.push({
      thread: threads[step.thread] ?? "",
      detail: `never ended: ${JSON.stringify(step.operations)}`,
    });
  }
  await Promise.all(threads.map((thread) => useAgain(session, thread)));
  const evidence = await session.gatherEvidence();
  const crashes = Object.values(fleet.clients).flatMap((client) => client.crashes.splice(0));
  return {
    seed,
    mix,
    seconds: now() - began,
    operations,
    faults,
    crashes,
    mishaps,
    evidence,
    violations: check(evidence),
  };
}
