import { setTimeout as sleep } from "node:timers/promises";
import { useAgain } from "./aftermath.js";
import { check, type Evidence, type Violation } from "./checker.js";
import type { Fleet } from "./fleet.js";
import { type Fault, HOSTS, makePlan, type Step, THREADS } from "./plan.js";
import { Saboteur } from "./saboteur.js";
import { now, type Performed, Session } from "./session.js";

/** Steps under way at once. One that has stalled gives up its lane, and goes on beside the others. */
const LANES = 6;
const STALLED_MS = 2500;
const MAX_STALLED = 18;
const DRAIN_MS = 120_000;

export interface Campaign {
  seed: number;
  seconds: number;
  /** Those of the plan, without the ones that tried the threads afterwards. */
  operations: Performed[];
  /** Only those that found something to strike. */
  faults: (Fault & { time: number })[];
  /** What a client printed whenever it ended without being killed. */
  crashes: string[];
  evidence: Evidence;
  violations: Violation[];
}

export async function runCampaign(
  fleet: Fleet,
  seed: number,
  size: number,
  onProgress: (operations: number, faults: number) => void = () => {},
): Promise<Campaign> {
  const session = new Session(fleet);
  const saboteur = new Saboteur(fleet);
  const homes = Array.from({ length: THREADS / HOSTS.length }, () => HOSTS).flat();
  const threads = await Promise.all(homes.map((host) => session.addThread(host)));
  const plan = makePlan(seed);
  const faults: Campaign["faults"] = [];
  const inflicted: Promise<void>[] = [];
  const underWay = new Map<Step, Promise<void>>();
  const began = now();
  let performed = 0;

  async function inflict(fault: Fault): Promise<void> {
    await sleep(fault.delayMs);
    const time = now();
    if (await saboteur.inflict(fault)) faults.push({ ...fault, time });
  }

  async function take(step: Step): Promise<void> {
    let handoff: string | undefined;
    for (const { client, operation } of step.operations) {
      if (operation.kind === "take" && !handoff) break;
      ({ handoff } = await session.perform(client, threads[step.thread] ?? "", operation, handoff));
      onProgress(++performed, faults.length);
    }
    underWay.delete(step);
  }

  async function lane(): Promise<void> {
    while (performed < size) {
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

  await Promise.all(Array.from({ length: LANES }, lane));
  await Promise.all(inflicted);
  saboteur.setClocksRight();
  await Promise.race([Promise.all(underWay.values()), sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const { thread, operations } of underWay.keys()) {
    session.unusable.push({ thread: threads[thread] ?? "", detail: `never ended: ${JSON.stringify(operations)}` });
  }
  const operations = [...session.history];
  await Promise.all(threads.map((thread) => useAgain(session, thread)));
  const evidence = await session.gatherEvidence();
  const crashes = Object.values(fleet.clients).flatMap((client) => client.crashes);
  return { seed, seconds: now() - began, operations, faults, crashes, evidence, violations: check(evidence) };
}
