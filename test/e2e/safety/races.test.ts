import { expect, test } from "vitest";
import { describeBothSystems, eventually, journal } from "../../support/lab/index.js";
import { attached, listed, record, refusal, startOf, turns, useFleet } from "../../support/runs.js";

const ROUNDS = Number(process.env.RACE_ROUNDS ?? 2);

describeBothSystems("one writer and one keyboard", (lab) => {
  const fleet = useFleet(lab);
  const keysRead = async (id: string) =>
    (await journal(fleet.vm, "input"))
      .filter(({ thread }) => thread === id)
      .map(({ bytes }) => bytes)
      .join("");

  test("twenty racing resumes from two clients start one harness", { timeout: ROUNDS * 120_000 }, async () => {
    const { laptop, desktop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    for (let round = 1; round <= ROUNDS; round++) {
      const args = ["resume", `vm1:${id}`, "--detach", "--connect-timeout", "2m"];
      const answers = await Promise.all(Array.from({ length: 20 }, (_, n) => (n % 2 ? laptop : desktop).json(args)));
      expect(answers.map(({ status, error }) => status ?? error).sort()).toEqual([
        ...Array(19).fill("running"),
        "started",
      ]);
      expect(new Set(answers.map(({ thread }) => thread.run.id)).size).toBe(1);
      await startOf(vm, answers[0].thread.run.id);
      expect((await journal(vm, "start")).filter(({ thread }) => thread === id)).toHaveLength(1 + round);
      await laptop.must(["mooring", "stop", `vm1:${id}`]);
    }
  });

  test("the loser learns who has control, and is offered watch and takeover", async () => {
    const { name, terminal } = await attached(fleet.laptop, fleet.vm);
    const loser = fleet.desktop.terminal(["mooring", "resume", name]);
    expect(await loser.exit()).toBe(3);
    expect(loser.history()).toMatch(/controlled by \w+@laptop[\s\S]*mooring watch[\s\S]*mooring takeover/);
    await terminal.submit("still mine");
    await terminal.waitFor("GOT[still mine]");
  });

  test("a client that is suspended across a takeover gets no byte through", async () => {
    const { id, name, terminal } = await attached(fleet.laptop, fleet.vm);
    terminal.signal("SIGSTOP");
    // Signals and keys reach the client by different ways, so the keys could get there first.
    const pid = await terminal.process.pid;
    await eventually(async () => (await fleet.laptop.processes()).some((one) => one.pid === pid && one.state === "T"));
    terminal.type("stale before\r");
    const taker = fleet.desktop.terminal(["mooring", "takeover", name]);
    await taker.waitFor("READY");
    terminal.type("stale after\r");
    terminal.signal("SIGCONT");
    expect(await terminal.exit()).toBe(3);
    await taker.submit("fresh");
    await taker.waitFor("GOT[fresh]");
    expect(await keysRead(id)).not.toContain("stale");
  });

  test("a takeover needs nothing from a holder whose link is half open, and its late keys are dropped", async () => {
    const { laptop, desktop, vm } = fleet;
    const { id, name, terminal } = await attached(laptop, vm);
    await lab.cut(laptop, vm);
    terminal.type("stale\r");
    const taken = await desktop.json(["takeover", name, "--detach"]);
    expect(taken).toMatchObject({ from: expect.stringContaining("@laptop"), thread: { run: { controller: null } } });
    await lab.heal(laptop, vm);
    expect(await terminal.exit()).toBe(3);
    await desktop.must(["mooring", "send", name, "fresh", "--wait"]);
    expect(await turns(vm, id)).toEqual(["first", "fresh"]);
  });

  test.each(["dtach", "none"])(
    "with --persist %s, input that a busy agent had not read is discarded",
    async (persist) => {
      const { laptop, desktop, vm } = fleet;
      const { id, name, terminal } = await attached(laptop, vm, ["--persist", persist]);
      await terminal.submit(`/deaf ~/${id}`);
      await terminal.waitFor("DEAF");
      terminal.type(`\x1b[200~${"stale ".repeat(10_000)}`);
      await eventually(async () => {
        const probe = desktop.terminal(["mooring", "resume", name]);
        await probe.exit();
        expect(probe.history()).toContain("last key");
      });
      const taker = desktop.terminal(["mooring", "takeover", name]);
      expect(await terminal.exit()).toBe(3);
      await taker.waitFor("DEAF");
      await vm.write(id, "");
      await taker.submit("fresh");
      await taker.waitFor("GOT[fresh]");
      expect(await keysRead(id)).not.toContain("stale");
    },
  );

  test("control lapses without heartbeats, which frees the keyboard and not the thread", async () => {
    const { id, terminal } = await attached(fleet.laptop, fleet.vm);
    const { run } = await listed(fleet.desktop, id);
    terminal.signal("SIGSTOP");
    const lapsed = async () => expect((await record(fleet.vm, run?.id ?? "")).controller).toEqual({});
    await eventually(lapsed, { timeoutMs: 120_000 });
    expect(await listed(fleet.desktop, id)).toMatchObject({ state: "running", run: { id: run?.id, controller: null } });
    terminal.signal("SIGCONT");
    await eventually(async () => expect((await listed(fleet.desktop, id)).run).toEqual(run));
  });

  test("repeating a takeover with its key fences nobody again", async () => {
    const { laptop, desktop, vm } = fleet;
    const { id, name, terminal } = await attached(laptop, vm);
    const args = ["takeover", name, "--detach", "--key", "deploy-7"];
    const first = await desktop.json(args);
    expect(await terminal.exit()).toBe(3);
    const back = laptop.terminal(["mooring", "resume", name]);
    await back.waitFor("READY");
    expect((await desktop.json(args)).epoch).toBe(first.epoch);
    expect((await listed(desktop, id)).run?.controller).toMatchObject({ epoch: first.epoch + 1 });
  });

  test("a harness started by hand is a writer: refused until --stop, whatever is assumed", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    const byHand = vm.terminal(["claude", "--resume", id], { cwd: "app" });
    // The prompt comes once it has registered.
    await byHand.waitFor(/^>/m);
    expect(await listed(laptop, id)).toMatchObject({ state: "external", activity: "idle", run: null });
    byHand.type("/wait ~/never\r");
    await eventually(async () => expect(await laptop.must(["mooring", "ls", "vm1"])).toContain("external, waiting"));
    for (const args of [
      ["resume", "--detach", "--assume-stopped"],
      ["takeover", "--detach"],
      ["rm", "--yes"],
      ["send", "hi"],
    ]) {
      expect(await refusal(laptop, args.toSpliced(1, 0, id))).toMatchObject({ status: 3, code: "held" });
    }
    expect((await laptop.json(["takeover", id, "--stop", "--detach"])).thread.state).toBe("running");
    expect(await byHand.exit()).toBe(143);
    expect(await turns(vm, id)).toEqual(["first", "waiting until ~/never"]);
  });

  test("a run's leases follow its harness from thread to thread", async () => {
    const { laptop, vm } = fleet;
    const { id, terminal } = await attached(laptop, vm);
    const run = (await listed(laptop, id)).run?.id;
    await terminal.submit("/clear");
    const next = /THREAD (\S+)/.exec(await terminal.waitFor(/THREAD \S{36}/))?.[1] ?? "";
    await eventually(async () =>
      expect(await listed(laptop, next)).toMatchObject({ state: "running", run: { id: run } }),
    );
    expect((await listed(laptop, id)).state).toBe("saved");
    const runRef = (await listed(laptop, id)).ref.replace(id, run ?? "");
    expect((await laptop.json(["rm", runRef, "--yes"])).threads).toMatchObject([{ id }]);
    expect((await laptop.json(["log", runRef])).events.at(-1).action).toBe("delete");
  });

  test("takeover --stop stops nothing that it could not launch again, and nothing twice for one key", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    const { run } = (await laptop.json(["resume", id, "--detach"])).thread;
    const relaunch = ["takeover", id, "--stop", "--detach", "--idle", "30d"];
    expect(await refusal(laptop, [...relaunch, "--dir", "/typo"])).toMatchObject({ code: "missing_directory" });
    expect((await listed(laptop, id)).run?.id).toBe(run.id);
    const first = await laptop.json([...relaunch, "--key", "once"]);
    expect(await laptop.must(["mooring", "send", id, "alive", "--wait"])).toContain("GOT[alive]");
    expect((await laptop.json([...relaunch, "--key", "once"])).thread.run).toEqual(first.thread.run);
  });

  test("a harness that enters a thread held by another run is killed, and the user is told why", async () => {
    const { laptop, desktop, vm } = fleet;
    const holder = await attached(desktop, vm);
    const intruder = await attached(laptop, vm);
    await intruder.terminal.submit(`/resume ${holder.id}`);
    expect(await intruder.terminal.exit()).toBe(1);
    expect(intruder.terminal.history()).toContain(`it switched to thread ${holder.id}`);
    expect((await journal(vm, "exit")).filter(({ thread, status }) => thread === holder.id && status !== 0)).toEqual(
      [],
    );
    await holder.terminal.submit("unharmed");
    await holder.terminal.waitFor("GOT[unharmed]");
  });
});
