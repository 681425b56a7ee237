import { expect, test } from "vitest";
import { describeLab, eventually } from "../../support/lab/index.js";
import { attached, listed, record, refusal, turns, useFleet } from "../../support/runs.js";

describeLab("scripts and people share a thread", (lab) => {
  const fleet = useFleet(lab);
  const states = async (name: string) =>
    (await fleet.desktop.json(["send", name, "--list"])).prompts.map(({ state }) => state);
  const seed = async () => {
    const id = await fleet.vm.seed("claude", "app", "first");
    return { id, name: `vm1:${id}` };
  };

  test("send runs a headless turn and prints the reply; its key makes a repeat harmless", async () => {
    const { id, name } = await seed();
    const args = ["mooring", "send", name, "-", "--wait", "--key", "nightly"];
    for (const _ of [1, 2])
      expect(await fleet.laptop.must(args, { input: "-x MARK_a" })).toBe("GOT[-x MARK_a] SEEN[MARK_a]");
    expect(await turns(fleet.vm, id)).toEqual(["first", "-x MARK_a"]);
  });

  test("a headless turn survives the link, holds later prompts back in order, and is taken over only with --stop", async () => {
    const { laptop, desktop, vm } = fleet;
    const { id, name } = await seed();
    for (const text of [`/busy ~/${id}`, "second", "third"]) await laptop.must(["mooring", "send", name, text]);
    expect(await refusal(desktop, ["takeover", name, "--detach"])).toMatchObject({
      status: 3,
      hint: expect.stringContaining("--stop"),
    });
    await vm.write(id, "");
    await eventually(async () =>
      expect(await turns(vm, id)).toEqual(["first", `busy until ~/${id}`, "second", "third"]),
    );

    await laptop.must(["mooring", "send", name, "/busy ~/never"]);
    await eventually(async () => expect(await turns(vm, id)).toContain("busy until ~/never"));
    expect((await desktop.json(["takeover", name, "--detach", "--stop"])).status).toBe("started");
    expect(await states(name)).toEqual(["done", "done", "done", "doubt"]);
  });

  test.each([
    { how: "detaches", keys: "\x1c" },
    { how: "quits the harness", keys: "/exit\r" },
  ])("prompts are parked while a person has control, and delivered when the person $how", async ({ keys }) => {
    const { laptop, desktop, vm } = fleet;
    const { id, name, terminal } = await attached(laptop, vm);
    const parked = [];
    for (const text of ["one\ntwo", "regretted", "three"])
      parked.push((await desktop.json(["send", name, text])).prompt);
    await desktop.must(["mooring", "send", name, "--cancel", parked[1].id]);
    expect(await states(name)).toEqual(["parked", "cancelled", "parked"]);
    terminal.type(keys);
    expect(await terminal.exit()).toBe(0);
    await eventually(async () => expect(await turns(vm, id)).toEqual(["first", "one\ntwo", "three"]));
    expect(await refusal(desktop, ["send", name, "--cancel", parked[0].id])).toMatchObject({ status: 3 });
    expect(await desktop.must(["mooring", "send", name, "last", "--wait"])).toBe("GOT[last] SEEN[]");
  });

  test("a prompt whose keeper was killed is in doubt and never sent again; those behind it still arrive", async () => {
    const { laptop, vm } = fleet;
    const { id, name } = await seed();
    for (const text of ["/busy ~/never", "behind"]) await laptop.must(["mooring", "send", name, text]);
    await eventually(async () => expect(await turns(vm, id)).toHaveLength(2));
    await vm.kill((await record(vm, (await listed(laptop, id)).run?.id ?? "")).keeper_pid);
    await eventually(async () => expect((await listed(laptop, id)).state).toBe("saved"));
    expect(await laptop.must(["mooring", "send", name, "--list"])).toContain("in doubt");
    await laptop.must(["mooring", "send", name, "later", "--wait"]);
    expect(await turns(vm, id)).toEqual(["first", "busy until ~/never", "behind", "later"]);
  });

  test("a parked prompt starts no headless turn beside a writer that was started by hand meanwhile", async () => {
    const { laptop, desktop, vm } = fleet;
    const { id, name, terminal } = await attached(laptop, vm);
    await desktop.must(["mooring", "send", name, "parked"]);
    await vm.terminal(["claude", "--resume", id]).waitFor(/^>/m);
    expect((await laptop.json(["ls", "vm1"])).warnings).toEqual([expect.stringContaining(id)]);
    terminal.type("/exit\r");
    await terminal.exit();
    expect((await listed(laptop, id)).state).toBe("external");
    expect(await states(name)).toEqual(["parked"]);
  });

  test("a typed prompt whose turn is cut off is not reported as answered", async () => {
    const { laptop, desktop } = fleet;
    const { name } = await seed();
    await laptop.must(["mooring", "resume", name, "--detach"]);
    const waiting = refusal(desktop, ["send", name, "/busy ~/never", "--wait"]);
    await eventually(async () => expect(await states(name)).toEqual(["sent"]));
    await laptop.must(["mooring", "stop", name]);
    expect(await waiting).toMatchObject({ status: 5, message: expect.stringContaining("cut off") });
  });

  test("a prompt that is parked behind a restricted run is delivered when that run idles out", async () => {
    const { name } = await seed();
    await fleet.laptop.must(["mooring", "takeover", name, "--restricted", "--idle", "8s", "--detach"]);
    expect(await fleet.laptop.must(["mooring", "send", name, "later", "--wait"])).toContain("GOT[later]");
  });

  test("a turn that fails is reported, and a prompt that is too long is refused", async () => {
    const { name } = await seed();
    expect(await refusal(fleet.laptop, ["send", name, "/exit 5", "--wait"])).toMatchObject({
      status: 1,
      code: "harness_failed",
    });
    const long = await fleet.laptop.json(["send", name, "-"], { input: "x".repeat(200_000) });
    expect(long.error.code).toBe("too_large");
  });

  test("gate passes input, output and the exit status through", async () => {
    const { id, name } = await seed();
    const script = 'wc -c; echo "$MOORING_THREAD in $PWD" >/dev/stderr; exit 42';
    expect(
      await fleet.laptop.mooring(["gate", name, "--", "sh", "-c", script], { input: Buffer.alloc(3_000_000) }),
    ).toEqual({
      status: 42,
      stdout: "3000000\n",
      stderr: `${id} in ${fleet.vm.path("app")}\n`,
    });
  });

  test("gate holds the lease while its command runs, and exits 3 when it cannot have it", async () => {
    const { laptop, desktop } = fleet;
    const { id, name } = await seed();
    const gate = laptop.spawn(["mooring", "gate", name, "--", "sh", "-c", "echo holding; sleep 600"]);
    await gate.waitFor("holding");
    for (const args of [
      ["gate", name, "--", "true"],
      ["resume", name, "--detach"],
      ["rm", name, "--yes"],
    ]) {
      expect((await desktop.mooring(args)).status).toBe(3);
    }
    gate.signal("SIGKILL");
    await eventually(async () => expect((await listed(desktop, id)).state).toBe("saved"));
  });
});
