import { beforeAll, expect, test } from "vitest";
import { describeBothSystems, GUEST_CHECKOUT, type Host } from "../../support/lab/index.js";
import { MAC_PYTHON } from "../../support/lab/mac.js";

const OUTCOMES = {
  delete: ["store", "trash"],
  restore: ["store", "trash"],
  move: ["destination", "source"],
  purge: ["destroyed", "trash"],
};

const TIMEOUT_MS = 600_000;

// A move has the most steps, so unless all are asked for, each store tries it on one layout of disks.
const cases = ["delete", "restore", "move"]
  .flatMap((action) =>
    ["claude", "codex"].flatMap((harness) => ["one", "two"].map((disks) => ({ action, harness, disks }))),
  )
  .filter(
    ({ action, harness, disks }) =>
      process.env.ALL_CRASHES || action !== "move" || (harness === "claude") === (disks === "two"),
  );

// Only the calls differ on a Mac, where a step takes four times as long. A move makes those of a restore too.
const macCases = [{ action: "move", harness: "claude", disks: "one" }];

const LOSSES: [keyof typeof OUTCOMES, string][] = [
  ["delete", "codex"],
  ["restore", "codex"],
  ["purge", "claude"],
  ["move", "claude"],
];

const FULL_DISKS = [
  ["delete", "codex", "two"],
  ["restore", "codex", "two"],
  ["move", "claude", "one"],
];

// A batch has two threads. Together its cases take as long as all others, so only the first runs by default.
const BATCHES = ["delete_many", "restore_many"].flatMap((action) => [
  [action, "codex", "kill", "one"],
  [action, "claude", "kill", "two"],
  [action, "claude", "lose", "one"],
  [action, "codex", "full", "two"],
]);

describeBothSystems("a failure at every step leaves one whole copy", (lab) => {
  const isBrief = lab.system === "mac" && !process.env.ALL_CRASHES;
  const firstIfBrief = <T>(all: T[]) => (isBrief ? all.slice(0, 1) : all);
  let vm: Host;

  beforeAll(async () => {
    vm = await lab.host("vm1", { harnesses: [], python: "3.8" });
    for (const disk of ["one", "two"]) await vm.smallDisk(disk, 32_768);
  });

  /** The stores are on the first disk, and Mooring's state on the one named. Gives the outcomes that came. */
  async function enumerate(action: string, harness: string, fault: string, disk: string) {
    const script = `${GUEST_CHECKOUT}/test/helper/crash_steps.py`;
    const argv = [
      lab.system === "mac" ? MAC_PYTHON : "python3",
      script,
      action,
      harness,
      fault,
      vm.path("one"),
      vm.path(disk),
    ];
    const outcomes = JSON.parse(await vm.must(argv, { env: { PYTHONPATH: `${GUEST_CHECKOUT}/helpers` } }));
    return Object.keys(outcomes).sort();
  }

  test.each([...(isBrief ? macCases : cases), { action: "purge", harness: "codex", disks: "one" }])(
    "a $action of a $harness thread on $disks disk(s) is killed, and so is its recovery",
    async ({ action, harness, disks }) => {
      expect(await enumerate(action, harness, "kill", disks)).toEqual(OUTCOMES[action as keyof typeof OUTCOMES]);
    },
    TIMEOUT_MS,
  );

  test.each(firstIfBrief(LOSSES))(
    "a %s of a %s thread is killed, and the ledger is then lost and repaired",
    async (action, harness) => {
      expect(await enumerate(action, harness, "lose", "one")).toEqual(OUTCOMES[action]);
    },
    TIMEOUT_MS,
  );

  test.each(firstIfBrief(FULL_DISKS))(
    "the disks fill up during a %s of a %s thread",
    async (action, harness, disks) => {
      expect(await enumerate(action, harness, "full", disks)).toContain(action === "move" ? "source" : "store");
    },
    TIMEOUT_MS,
  );

  test.each(process.env.ALL_CRASHES ? BATCHES : BATCHES.slice(0, isBrief ? 0 : 1))(
    "a %s of %s threads meets the fault %s, on %s disk(s)",
    async (action, harness, fault, disks) => {
      const expected = fault === "full" ? ["store"] : ["store", "trash"];
      expect(await enumerate(action, harness, fault, disks)).toEqual(expect.arrayContaining(expected));
    },
    TIMEOUT_MS,
  );
});
