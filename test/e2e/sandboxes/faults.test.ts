import { afterEach, beforeAll, expect, test } from "vitest";
import { LabEngine } from "../../support/lab/engine.js";
import { describeLab, eventually, type Host, journal, type Machine, standIn } from "../../support/lab/index.js";
import { listed, STATE } from "../../support/runs.js";

describeLab("a sandboxed run, when its container or its engine fails", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let engine: LabEngine;
  let container: string;
  let thread: { ref: string; id: string };
  const env = { API_KEY: "dummy-secret-5f1c" };
  const log = () => engine.folder("box", "home/stand-in.journal");
  const starts = async () => (await journal(vm, "start", log())).length;
  const state = async () =>
    (await laptop.json(["ls", "vm1"])).threads.find(({ id }: typeof thread) => id === thread.id).state;
  const resume = (...flags: string[]) => laptop.json(["resume", thread.ref, "--detach", ...flags], { env });
  /** A launch counts as started after 2 s, by when a starved harness may have done nothing yet. */
  const startsAfter = async (before: number) => {
    await eventually(async () => (await starts()) > before);
    return starts();
  };
  const writers = async () => (await vm.processes(/^\S*python3 \S+ \S*\/claude /)).length;

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([lab.host("vm1", { harnesses: [standIn] }), lab.client("laptop")]);
    engine = await LabEngine.start(vm);
    const where = ["--host", "vm1", "--sandbox", "box", "--image", await engine.standInImage(), "--env", "API_KEY"];
    ({ thread } = await laptop.json(["new", "claude", ...where, "--detach", "--prompt", "MARK_first"], { env }));
    container = await engine.container("box");
    await eventually(async () => (await journal(vm, "turn", log())).length > 0);
  });
  afterEach(async () => {
    // A frozen process cannot be killed, so it would keep the lab from ending.
    await engine.docker("unpause", container).catch(() => {});
    expect(await writers()).toBeLessThanOrEqual(1);
  });

  test("a named variable reaches the harness, and no command line, container, log or file", async () => {
    const [{ pid = 0 } = {}] = await vm.processes(/^\S*python3 \S+ \S*\/claude /);
    expect(await vm.read(`/proc/${pid}/environ`)).toContain(`API_KEY=${env.API_KEY}`);
    const shell = await laptop.mooring(["sandbox", "shell", "vm1:box", "--verbose", "--", "printenv", "API_KEY"], {
      env,
    });
    expect(shell.stdout.trim()).toBe(env.API_KEY);
    const commands = JSON.stringify([await vm.processes(), await laptop.processes()]);
    expect([shell.stderr, commands, await engine.docker("inspect", container)].join()).not.toContain(env.API_KEY);
    const search = "grep -rlsf - -D skip --exclude-dir=overlay2 --exclude-dir=netns /home /run /tmp /var/lib /var/log";
    for (const machine of [vm, laptop]) {
      expect((await machine.sh(search, { asRoot: true, input: env.API_KEY })).stdout).toBe("");
    }
    const without = await laptop.mooring(["sandbox", "shell", "vm1:box", "--", "printenv", "API_KEY"]);
    expect(without).toMatchObject({ status: 1, stderr: expect.stringContaining("--env API_KEY") });
  });

  test("its question is answered through its keeper, as on a host", async () => {
    await laptop.must(["mooring", "send", thread.ref, "/ask 1"], { env });
    const question = await eventually(async () => (await laptop.json(["peek", thread.ref])).question);
    await laptop.must(["mooring", "answer", thread.ref, "3", "--question", question.id]);
    expect(await journal(vm, "answer", log())).toMatchObject([{ choice: "No" }]);
  });

  test("a live run is never replaced or removed", async () => {
    const before = await starts();
    const { error } = await laptop.json(["sandbox", "create", "vm1:box", "--memory", "1g"]);
    expect(error.message).toBe("vm1:box needs a new container (memory unlimited → 1024m), but it has 1 live run.");
    expect((await laptop.json(["sandbox", "rm", "vm1:box", "--force"])).error.code).toBe("held");
    await vm.write(engine.folder("box", "work/result"), "unpulled");
    expect((await laptop.json(["sandbox", "rm", "vm1:box", "--stop"])).error.code).toBe("would_lose_work");
    await laptop.write(".config/mooring/config.toml", "[sandbox]\ncpus = 1\n");
    expect((await laptop.mooring(["sandbox", "create", "vm1:box"])).stderr).toContain("It stays as it is for now.");
    expect([await state(), await starts()]).toEqual(["running", before]);
  });

  test("stop lets even a paused harness end by itself; the next resume applies the plan that waited", async () => {
    const before = await starts();
    await engine.docker("pause", container);
    expect(await laptop.json(["sandbox", "stop", "vm1:box"])).toMatchObject({ changed: true });
    expect(await journal(vm, "exit", log())).toHaveLength(1);
    expect(await laptop.must(["mooring", "log", thread.ref])).toContain("stopped by dev@laptop");
    expect(await listed(laptop, thread.id)).toMatchObject({ state: "saved", interrupted: false });
    const { stderr } = await laptop.mooring(["resume", thread.ref, "--detach"], { env });
    expect(stderr).toContain("Replacing the container of vm1:box: cpus unlimited → 1.");
    expect([await startsAfter(before), await state()]).toEqual([before + 1, "running"]);
  });

  test.each([["kill"], ["restart"], ["stop"], ["rm", "-f"]])(
    "after docker %s, racing resumes start one run",
    async (...verb) => {
      const [before, exits] = [await starts(), (await journal(vm, "exit", log())).length];
      await engine.docker(...verb, container);
      expect([await state(), await writers()]).toEqual(["saved", 0]);
      const graceful = verb[0] === "restart" || verb[0] === "stop";
      expect(await journal(vm, "exit", log())).toHaveLength(exits + (graceful ? 1 : 0));
      const outcomes = (await Promise.all([resume(), resume()])).map(({ status }) => status);
      expect([outcomes.sort(), await startsAfter(before)]).toEqual([["running", "started"], before + 1]);
    },
  );

  test.each(["kill", "stop"])("docker %s interrupts a run, whose options lie outside the sandbox", async (verb) => {
    const before = await starts();
    await engine.docker(verb, container);
    const { threads } = await laptop.json(["resume", "--interrupted", "--host", "vm1"], { env });
    expect(threads).toMatchObject([{ id: thread.id, sandbox: "box" }]);
    expect(await startsAfter(before)).toBe(before + 1);
    const kept = await vm.must(["find", STATE, "-name", `${threads[0].run.id}.json`]);
    expect(kept).toBe(`${STATE}/launches/${threads[0].run.id}.json`);
  });

  test("a paused container is unknown, and nothing starts in it or removes it", async () => {
    const before = await starts();
    await engine.docker("pause", container);
    expect(await state()).toBe("unknown");
    expect((await laptop.json(["sandbox", "ls", "vm1"])).sandboxes).toMatchObject([{ state: "paused", runs: null }]);
    for (const args of [
      ["resume", thread.ref, "--detach"],
      ["rm", thread.ref, "--yes"],
      ["sandbox", "rm", "vm1:box", "--force", "--assume-stopped"],
    ]) {
      expect((await laptop.mooring(args)).status, args.join(" ")).toBe(5);
    }
    await engine.docker("unpause", container);
    expect([await state(), await starts()]).toEqual(["running", before]);
  });

  test("a harness that outlives its keeper still keeps others out, until it is stopped", async () => {
    const terminal = laptop.terminal(["mooring", "resume", thread.ref], { env });
    await terminal.waitFor("READY");
    await terminal.submit("/stubborn");
    await terminal.waitFor("STUBBORN");
    const [keeper] = await vm.processes(/^\S*python3 .*keeper\/__main__/);
    await vm.kill(keeper?.pid ?? 0);
    await terminal.exit();
    expect(await state()).toBe("ending");
    expect((await resume("--assume-stopped")).error.code).toBe("held");
    const before = await starts();
    await laptop.must(["mooring", "stop", thread.ref]);
    expect([await writers(), (await resume()).status, await startsAfter(before)]).toEqual([0, "started", before + 1]);
  });

  test("with the engine killed the run goes on; once its keeper is gone too, nobody can tell", async () => {
    const before = await starts();
    await engine.kill();
    expect(await writers()).toBe(1);
    expect(["running", "unknown"]).toContain(await state());
    expect(await resume()).toMatchObject({ error: { code: "unknown_state" } });
    expect((await laptop.json(["sandbox", "ls", "vm1"])).sandboxes).toMatchObject([{ state: "unknown" }]);

    const [keeper] = await vm.processes(/^\S*python3 .*keeper\/__main__/);
    await vm.kill(keeper?.pid ?? 0);
    await eventually(async () => (await state()) === "unknown");
    expect((await resume()).error.code).toBe("unknown_state");
    expect((await laptop.json(["sandbox", "rm", "vm1:box", "--force"])).error.hint).toContain("--assume-stopped");
    expect(await starts()).toBe(before);

    await engine.restart();
    expect(await state()).toBe("saved");
    expect([(await resume()).status, await startsAfter(before)]).toEqual(["started", before + 1]);
  });

  test("a harness that was started by hand in the sandbox is a writer too", async () => {
    await laptop.must(["mooring", "stop", thread.ref]);
    const byHand = laptop.terminal(["mooring", "sandbox", "shell", "vm1:box", "--", "claude", "--resume", thread.id]);
    await byHand.waitFor("READY");
    expect([await state(), (await resume()).error.code]).toEqual(["external", "held"]);
    const exits = (await journal(vm, "exit", log())).length;
    await laptop.must("mooring sandbox stop vm1:box");
    await byHand.exit();
    expect(await journal(vm, "exit", log())).toHaveLength(exits + 1);
  });

  test("a prompt gets its headless turn beside the entry of a Claude that died with an earlier container", async () => {
    const entry = { pid: 991, procStart: "1", pidDomain: "linux::pid:[1]", sessionId: thread.id, status: "idle" };
    await vm.write(engine.folder("box", "home/.claude/sessions/991.json"), JSON.stringify(entry));
    const { prompt } = await laptop.json(["send", thread.ref, "MARK_later", "--wait"], { env });
    expect(prompt).toMatchObject({ state: "done" });
  });

  test("damage to the helper, which the sandbox's copy shares, is mended there too", async () => {
    await laptop.must(["mooring", "stop", thread.ref]);
    const before = await starts();
    await vm.must(`shred --exact --iterations=0 --zero ${STATE}/helpers/*/mooring_helper/keeper/supervisor.py`);
    expect(await resume()).toMatchObject({ status: "started" });
    expect(await startsAfter(before)).toBe(before + 1);
    await laptop.must("mooring sandbox stop vm1:box");
  });

  test("a sandbox whose engine is gone for good can still be removed", async () => {
    await engine.kill();
    await laptop.must("mooring sandbox rm vm1:box --force --assume-stopped");
    expect((await laptop.json(["ls", "vm1"])).threads).toEqual([]);
  });
});
