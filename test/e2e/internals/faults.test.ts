import { beforeAll, describe, expect, test } from "vitest";
import { runRound } from "../../faults/campaign.js";
import { check, measure } from "../../faults/checker.js";
import { type Fleet, JOURNAL, startFleet, usePackage } from "../../faults/fleet.js";
import { SAFEGUARD_NAMES, type Safeguard } from "../../faults/package-copy.js";
import { CLIENTS, mixOf, RELEASED } from "../../faults/plan.js";
import { summarise } from "../../faults/report.js";
import { Session } from "../../faults/session.js";
import { readTraces } from "../../faults/traces.js";
import { describeLab, eventually, GUEST_CHECKOUT } from "../../support/lab/index.js";

/** A race may miss, so a trial is repeated until it shows a violation. */
const MAX_TRIALS = 20;

async function hasRead({ fleet }: Session, thread: string, text: string): Promise<void> {
  await eventually(() =>
    readTraces(fleet).journal.some((one) => one.thread === thread && one.event === "input" && one.bytes.includes(text)),
  );
}

/** For each safeguard, the moment that it is there for, and the rule that is broken without it. */
const TRIALS: Record<Safeguard, { rule: string; act(session: Session, thread: string): Promise<unknown> }> = {
  lock: {
    rule: "two writers",
    async act(session, thread) {
      await Promise.all(CLIENTS.map((client) => session.perform(client, thread, { kind: "stop" })));
      await Promise.all(CLIENTS.map((client) => session.perform(client, thread, { kind: "resume" })));
    },
  },
  fence: {
    rule: "stale key",
    async act(session, thread) {
      await session.perform("laptop", thread, { kind: "resume" });
      await session.perform("laptop", thread, { kind: "resume", keys: [`/deaf ~/${thread}\r`] });
      await hasRead(session, thread, "\r");
      await session.perform("laptop", thread, { kind: "takeover", keys: ["TAG"] });
      await session.perform("desktop", thread, { kind: "takeover", keys: ["TAG", "!"] });
      await session.fleet.hosts.vm1.write(thread, "");
      await hasRead(session, thread, "!");
    },
  },
  "commit-check": {
    rule: "turn count",
    async act(session, thread) {
      session.byHand.push({ thread, text: "late", from: 0, until: 0 });
      const byHand = `STAND_IN_JOURNAL=${JOURNAL} ${GUEST_CHECKOUT}/test/support/lab/guest/stand_in.py -p --resume ${thread} late`;
      await session.perform("laptop", thread, { kind: "move", to: { host: "vm2" }, meddle: `ssh vm1 ${byHand}` });
    },
  },
};

describeLab("the fault campaign", (lab) => {
  let fleet: Fleet;
  beforeAll(async () => {
    fleet = await startFleet(lab);
  });

  async function trial(safeguard: Safeguard) {
    const session = new Session(fleet);
    const thread = await session.addThread("vm1");
    await TRIALS[safeguard].act(session, thread);
    await session.perform("laptop", thread, { kind: "stop" });
    return check(await session.gatherEvidence());
  }

  test.each([1, 2])("a short round of seed %i breaks no promise", { timeout: 600_000 }, async (seed) => {
    const round = await runRound(fleet, seed, 80);
    expect([...round.violations, ...round.crashes], summarise(round)).toEqual([]);
    expect(round.faults).not.toEqual([]);
    expect(round.operations.some(({ client, outcome }) => client === RELEASED && outcome === "done")).toBe(
      mixOf(seed) === "release",
    );
    const { writers, grants, keys, acknowledged } = measure(round.evidence);
    expect(Math.min(writers, grants, keys, acknowledged)).toBeGreaterThan(0);
  });

  describe("the checker", () => {
    // New clients, with no link that the campaign has broken.
    beforeAll(() => usePackage(fleet));

    test.each(SAFEGUARD_NAMES)("passes the trial of the %s while that is in place", async (safeguard) => {
      expect(await trial(safeguard)).toEqual([]);
    });

    test.each(SAFEGUARD_NAMES)("reports a violation once the %s is removed", async (safeguard) => {
      await usePackage(fleet, safeguard);
      let violations = await trial(safeguard);
      for (let trials = 1; violations.length === 0 && trials < MAX_TRIALS; trials++)
        violations = await trial(safeguard);
      expect(violations.map(({ rule }) => rule)).toContain(TRIALS[safeguard].rule);
    });
  });
});
