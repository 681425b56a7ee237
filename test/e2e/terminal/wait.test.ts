import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, type LabProcess, type Machine, standIn } from "../../support/lab/index.js";

describeLab("mooring wait", (lab) => {
  let laptop: Machine;
  let vm: Host;

  beforeAll(async () => {
    [laptop, vm] = [await lab.client("laptop"), await lab.host("vm1", { harnesses: [standIn] })];
    await laptop.must("mooring host add vm1");
  });

  /** Starts a run whose first turn is `command`, and gives its ref once the turn shows as `activity`. */
  async function start(command: string, activity: string): Promise<string> {
    const { thread } = await laptop.json(["new", "claude", "--host", "vm1", "--detach", "--prompt", command]);
    await eventually(async () => {
      const { threads } = await laptop.json(["ls", "vm1", "--live"]);
      expect(threads).toContainEqual(expect.objectContaining({ ref: thread.ref, activity }));
    });
    return thread.ref;
  }

  function eventsOf(process: LabProcess): string[] {
    const lines = process.output().split("\n").slice(0, -1);
    return lines.map((line) => JSON.parse(line)).map(({ event, thread }) => `${event} ${thread.ref}`);
  }

  test("returns with the first thread that goes idle or ends, and at once for one that needs a person", async () => {
    const [slow, quick] = await Promise.all([start("/busy ~/never", "working"), start("/busy ~/done", "working")]);
    const [either, onlySlow] = [
      laptop.spawn(["mooring", "wait", slow, quick, "--json"]),
      laptop.spawn(["mooring", "wait", slow, "--json"]),
    ];
    const asking = await start("/wait ~/never", "waiting");
    expect(await laptop.must(["mooring", "wait", slow, asking])).toMatch(/^waiting {2}vm1:\w{8} {2}"waiting until/);
    expect([either.status, onlySlow.status]).toEqual([undefined, undefined]);

    await vm.write("done", "");
    expect((await either.exited).status).toBe(0);
    expect(eventsOf(either)).toEqual([`idle ${quick}`]);
    for (const ref of [slow, asking]) await laptop.must(["mooring", "stop", ref]);
    expect((await onlySlow.exited).status).toBe(0);
    expect(eventsOf(onlySlow)).toEqual([`ended ${slow}`]);
  });

  test("--follow streams each change once, across a lost link, and runs the user's command with titles as data", async () => {
    const ref = await start("/wait ~/$(touch pwned)", "waiting");
    const record = 'echo "$MOORING_EVENT $MOORING_REF $MOORING_TITLE" >>events; cat >last.json; echo noise';
    const follower = laptop.spawn(["mooring", "wait", "--follow", "--json", "--", "sh", "-c", record]);
    await follower.waitFor('"event":"waiting"');
    await vm.run(["kill", "-9", ...(await vm.processes(/^sshd.*@notty/)).map(({ pid }) => `${pid}`)]);
    await vm.write("$(touch pwned)", "");
    await follower.waitFor("vm1 is back.");
    await follower.waitFor('"event":"idle"');
    await laptop.must(["mooring", "stop", ref]);
    await eventually(async () => expect(JSON.parse(await laptop.read("last.json")).event).toBe("ended"));

    const expected = ["waiting", "idle", "ended"].map((event) => `${event} ${ref}`);
    expect(eventsOf(follower)).toEqual(expected);
    expect(await laptop.read("events")).toBe(
      expected.map((line) => `${line} waiting until ~/$(touch pwned)\n`).join(""),
    );
    expect(await laptop.exists("pwned")).toBe(false);
    follower.signal("SIGTERM");
  });

  test("says what is wrong with its arguments", async () => {
    const saved = await vm.seed("claude", "app", "hello");
    expect((await laptop.json(["wait"])).error.code).toBe("bad_usage");
    expect((await laptop.json(["wait", "vm1:ffffffff"])).error.code).toBe("not_found");
    expect(await laptop.mooring(["wait", saved, "--", "no-such-program"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("no-such-program cannot be run"),
    });
  });
});
