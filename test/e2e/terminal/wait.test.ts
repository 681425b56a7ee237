import { beforeAll, expect, test } from "vitest";
import {
  ask,
  describeLab,
  eventually,
  type Host,
  journal,
  type LabProcess,
  type Machine,
  standIn,
} from "../../support/lab/index.js";
import { refusal, settled } from "../../support/runs.js";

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

  test("--all reports each thread once as it comes to rest, and --timeout exits 5", async () => {
    const [slow, asking] = await Promise.all([start("/busy ~/all", "working"), start("/wait ~/never", "waiting")]);
    const patient = laptop.spawn(["mooring", "wait", slow, asking, asking, "--all", "--timeout", "1h", "--json"]);
    await patient.waitFor('"event":"waiting"');
    expect(await refusal(laptop, ["wait", slow, "--timeout", "1s"])).toMatchObject({ status: 5, code: "timed_out" });
    expect(patient.status).toBeUndefined();
    await vm.write("all", "");
    expect((await patient.exited).status).toBe(0);
    expect(eventsOf(patient)).toEqual([`waiting ${asking}`, `idle ${slow}`]);
    await laptop.must(["mooring", "stop", asking]);
  });

  test("is not idle before the first prompt's turn", async () => {
    const slowly = ["--prompt", "hello", "--", "--dawdle=~/begin"];
    const { thread } = await laptop.json(["new", "claude", "--host", "vm1", "--detach", ...slowly]);
    await settled(laptop, vm, thread.id);
    const waiting = laptop.spawn(["mooring", "wait", thread.ref, "--json"]);
    expect(await refusal(laptop, ["wait", thread.ref, "--timeout", "2s"])).toMatchObject({ status: 5 });
    await vm.write("begin", "");
    expect((await waiting.exited).status).toBe(0);
    expect(JSON.parse(waiting.output())).toMatchObject({ event: "idle", thread: { title: "hello", empty: false } });
  });

  test("is idle only after every prompt that can be delivered, and at once for one that cannot", async () => {
    const ref = await start("/busy ~/queue", "working");
    for (const text of ["one", "two", "three"]) await laptop.must(["mooring", "send", ref, text]);
    const waiting = laptop.spawn(["sh", "-c", 'mooring wait "$0" && mooring show "$0"', ref]);
    await vm.write("queue", "");
    expect((await waiting.exited).stdout).toMatch(/^idle .*GOT\[one\].*GOT\[two\].*GOT\[three\]/s);

    const terminal = laptop.terminal(["mooring", "resume", ref]);
    await terminal.waitFor("GOT[three]");
    await laptop.must(["mooring", "send", ref, "four"]);
    expect((await laptop.json(["wait", ref])).event).toBe("idle");
    terminal.type("a draft\x1c");
    expect(await terminal.exit()).toBe(0);
    expect((await laptop.json(["wait", ref])).event).toBe("idle");
    expect((await laptop.json(["send", ref, "--list"])).prompts.at(-1).state).toBe("parked");
    await laptop.must(["mooring", "stop", ref]);
  });

  test("new --wait reads its prompt from stdin and prints the reply, or fails if the run ends without one", async () => {
    const create = ["new", "claude", "--host", "vm1", "--wait"];
    const piped = await laptop.mooring([...create, "-p", "-"], { input: "\ufeffcafé\n- two" });
    expect(piped).toMatchObject({ status: 0, stdout: "GOT[café\n- two] SEEN[]\n" });

    const doomed = laptop.spawn(["mooring", ...create, "--prompt", "/wait ~/never"]);
    await doomed.waitFor("needs you: mooring resume");
    const { threads } = await laptop.json(["ls", "vm1", "--live"]);
    await laptop.must(["mooring", "stop", threads.find(({ activity }) => activity === "waiting").ref]);
    expect(await doomed.exited).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("stopped by") });
  });

  test.each([
    { args: ["--wait"], input: "", status: 2 },
    { args: ["-p", "-"], input: "no terminal is left to attach", status: 2 },
    { args: ["--prompt", "-", "--detach"], input: " \n", status: 2 },
    { args: ["-p", "-", "--detach"], input: "x".repeat(120_001), status: 1 },
  ])("new $args refuses a prompt that it cannot use, with exit $status", async ({ args, input, status }) => {
    const before = (await journal(vm, "start")).length;
    expect((await laptop.mooring(["new", "claude", "--host", "vm1", ...args], { input })).status).toBe(status);
    expect(await journal(vm, "start")).toHaveLength(before);
  });

  test("says what is wrong with its arguments", async () => {
    const saved = await vm.seed("claude", "app", "hello");
    expect((await laptop.json(["wait"])).error.code).toBe("bad_usage");
    for (const flags of ["--timeout=0s", "--timeout=5", "--timeout=30d", "--all --follow"]) {
      expect(await refusal(laptop, ["wait", saved, ...flags.split(" ")])).toMatchObject({ status: 2 });
    }
    expect((await laptop.json(["wait", "vm1:ffffffff"])).error.code).toBe("not_found");
    expect(await laptop.mooring(["wait", saved, "--", "no-such-program"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("no-such-program cannot be run"),
    });
  });
});

describeLab("mooring wait, with real harnesses", (lab) => {
  test.each(["claude", "codex"])("%s has replied by the time new --wait, or send and wait, return", async (harness) => {
    const [laptop, vm] = await Promise.all([lab.client(`${harness}-client`), lab.host(`${harness}-host`)]);
    const where = ["--host", vm.name, "--dir", await vm.prepare("app")];
    const { thread, reply } = await laptop.json(["new", harness, ...where, "-p", "-", "--wait"], { input: "MARK_a\n" });
    expect(reply).toContain("SEEN[MARK_a]");

    await laptop.must(["mooring", "send", thread.ref, `MARK_b ${ask.hold("b")}`]);
    expect(await refusal(laptop, ["wait", thread.ref, "--timeout", "2s"])).toMatchObject({ status: 5 });
    vm.mock.release("b");
    const script = 'mooring send "$0" MARK_c && mooring wait "$0" && mooring show "$0"';
    expect(await laptop.must(["sh", "-c", script, thread.ref])).toMatch(/^idle .*SEEN\[MARK_a,MARK_b,MARK_c\]/ms);
  });
});
