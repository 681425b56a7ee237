import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, GUEST_CHECKOUT, journal } from "../../support/lab/index.js";
import { attached, listed, turns, useFleet } from "../../support/runs.js";

const DETACH = "\x1c";
const CHATTER = `[harnesses.chatter]
program = "python3"
open = ["${GUEST_CHECKOUT}/test/support/lab/guest/chatter.py", "{id}"]
`;
const PASTE = "0123456789".repeat(20_000);

describeLab("a slow link", (lab) => {
  const fleet = useFleet(lab);
  let ref: string;

  /** What the host has sent so far. */
  async function sentBytes(): Promise<number> {
    return JSON.parse(await fleet.vm.must("ip -json -stats link show eth0"))[0].stats64.tx.bytes;
  }

  beforeAll(async () => {
    const { laptop, vm } = fleet;
    await laptop.write(".config/mooring/config.toml", CHATTER);
    ({ ref } = (await laptop.json(["new", "chatter", "--host", "vm1", "--detach"])).thread);
    await eventually(async () => expect(await laptop.must(["mooring", "peek", ref])).toContain("CURRENT/start"));
    await lab.throttle([vm], 1000);
  });

  test("shows the current screen without carrying the whole replay, or the whole of a flood", async () => {
    const before = await sentBytes();
    const terminal = fleet.laptop.terminal(["mooring", "resume", ref]);
    await terminal.waitFor("CURRENT/start");
    // The replay deflates to 600 KB.
    expect((await sentBytes()) - before).toBeLessThan(400_000);
    terminal.type("again\r");
    const screen = await terminal.waitFor("CURRENT/again");
    expect(screen.match(/^\d{5}/gm)?.map(Number)).toEqual(Array.from({ length: 38 }, (_, row) => 29_962 + row));
    expect(terminal.raw().length).toBeLessThan(1_000_000);
    terminal.type("banner\r");
    await terminal.waitFor("CURRENT/banner");
    terminal.type(DETACH);
    expect(await terminal.exit()).toBe(0);
  });

  test("fills in afterwards what was drawn long before", async () => {
    await lab.throttle([fleet.vm], 4000);
    const terminals = ["resume", "watch"].map((command) => fleet.laptop.terminal(["mooring", command, ref]));
    for (const terminal of terminals) {
      expect(await terminal.waitFor("BANNER")).toMatch(/^BANNER\n\n02999 .*\nCURRENT\/banner/);
      terminal.type(DETACH);
      expect(await terminal.exit()).toBe(0);
    }
    expect(await fleet.laptop.must(["mooring", "peek", ref])).toMatch(/^BANNER\n/);
  });

  test("the hint at a detach names the thread that the harness has switched to", async () => {
    const { laptop, vm } = fleet;
    const { id, terminal } = await attached(laptop, vm);
    await terminal.submit("/clear");
    const [, next = ""] = /THREAD (\S+)/.exec(await terminal.waitFor(/THREAD \S{36}/)) ?? [];
    await eventually(async () => expect(await listed(laptop, id)).toMatchObject({ state: "saved" }));
    terminal.type(DETACH);
    expect(await terminal.exit()).toBe(0);
    expect(terminal.screen()).toContain(`mooring resume vm1:${next.slice(0, 8)}`);
  });

  test("a detach waits for a long paste to arrive and shows its progress, or warns if the user insists", async () => {
    const { laptop, vm } = fleet;
    const [patient, hasty] = [await attached(laptop, vm), await attached(laptop, vm)];
    await lab.throttle([laptop], 400);
    patient.terminal.paste(PASTE);
    patient.terminal.type(`\r${DETACH}`);
    expect(await patient.terminal.exit()).toBe(0);
    const progress = [...patient.terminal.raw().matchAll(/(\d+) KB to go/g)].map(([, left]) => Number(left));
    expect(progress.at(-1)).toBeLessThan(progress[0] ?? 0);
    expect(patient.terminal.screen()).not.toMatch(/warning|to go/);
    await eventually(async () => expect(await turns(vm, patient.id)).toEqual(["first", PASTE]));

    hasty.terminal.paste(PASTE.repeat(5));
    hasty.terminal.type(`\r${DETACH}`);
    await hasty.terminal.waitFor("KB to go");
    hasty.terminal.type(DETACH);
    expect(await hasty.terminal.exit()).toBe(0);
    expect(hasty.terminal.history()).toMatch(/The last \d+ KB of your input may not have arrived/);
    expect((await journal(vm, "turn")).filter(({ thread }) => thread === hasty.id)).toHaveLength(1);
  });
});
