import { expect, test } from "vitest";
import { describeBothSystems, eventually, journal } from "../../support/lab/index.js";
import { MAC_PYTHON, MAC_PYTHON_SOURCE } from "../../support/lab/mac.js";
import { attached, isAlive, listed, record, refusal, STATE, settled, startOf, useFleet } from "../../support/runs.js";

describeBothSystems("gone means confirmed gone", (lab) => {
  const fleet = useFleet(lab);
  const becomes = (id: string, state: string) =>
    eventually(async () => expect((await listed(fleet.laptop, id)).state).toBe(state));

  /** A detached run, after these commands. */
  async function running(...lines: [command: string, shows: string][]) {
    const { id, name, terminal } = await attached(fleet.laptop, fleet.vm);
    for (const [command, shows] of lines) {
      await terminal.submit(command);
      await terminal.waitFor(shows);
    }
    terminal.type("\x1c");
    await terminal.exit();
    return { id, name, run: await settled(fleet.laptop, fleet.vm, id) };
  }

  test("a killed keeper takes its harness along, and the thread can be resumed", async () => {
    const { id, name, run } = await running();
    await fleet.vm.kill(run.keeper_pid);
    await becomes(id, "saved");
    expect((await fleet.laptop.json(["resume", name, "--detach"])).status).toBe("started");
    expect((await fleet.laptop.json(["log", name])).events.map(({ action }) => action)).toContain("recover");
  });

  test("a harness that survives its keeper keeps everyone out until it is stopped", async () => {
    const { laptop, vm } = fleet;
    const { id, name, run } = await running(["/stubborn", "STUBBORN"]);
    await vm.kill(run.keeper_pid);
    await becomes(id, "ending");
    expect(await refusal(laptop, ["resume", name, "--detach", "--assume-stopped"])).toMatchObject({ status: 3 });
    expect(await refusal(laptop, ["rm", name, "--yes"])).toMatchObject({ status: 3 });
    await laptop.must(["mooring", "stop", name]);
    expect(await isAlive(vm, run.child_pid)).toBe(false);
    expect((await listed(laptop, id)).state).toBe("saved");
  });

  if (lab.system === "linux") {
    test("a killed dtach ends the run cleanly", async () => {
      const { id, run } = await running();
      const keeper = (await fleet.vm.processes()).find(({ pid }) => pid === run.keeper_pid);
      expect((await fleet.vm.processes(/^\S*dtach/)).map(({ pid }) => pid)).toContain(keeper?.ppid);
      await fleet.vm.kill(keeper?.ppid ?? 0);
      await becomes(id, "saved");
      expect(await isAlive(fleet.vm, run.child_pid)).toBe(false);
    });
  }

  test("a frozen keeper keeps its lease, does not hang the list, and can be stopped", async () => {
    const { id, name, run } = await running();
    await fleet.vm.kill(run.keeper_pid, "SIGSTOP");
    expect((await listed(fleet.laptop, id)).state).toBe("running");
    await fleet.laptop.must(["mooring", "stop", name]);
    expect(await isAlive(fleet.vm, run.child_pid)).toBe(false);
  });

  test("the harness's session ends with it; what it detached is logged and left until stop", async () => {
    const { laptop, vm } = fleet;
    const { id, name, terminal } = await attached(laptop, vm);
    terminal.type("/child\r/detach\r/exit\r");
    expect(await terminal.exit()).toBe(0);
    const [inSession = 0, detached = 0] = (await journal(vm, "child"))
      .filter(({ thread }) => thread === id)
      .map(({ child }) => child);
    expect([await isAlive(vm, inSession), await isAlive(vm, detached)]).toEqual([false, true]);
    expect((await listed(laptop, id)).state).toBe("saved");
    expect(await laptop.must(["mooring", "log", name])).toContain(`still running: sleep (pid ${detached})`);
    expect((await laptop.json(["stop", name])).status).toBe("stopped");
    expect(await isAlive(vm, detached)).toBe(false);
    expect((await laptop.json(["stop", name])).status).toBe("not_running");
  });

  test("stop ends what a live agent detached, but not a run that it started", async () => {
    const { laptop, vm } = fleet;
    const [outer, inner] = [await vm.seed("claude", "app", "outer"), await vm.seed("claude", "app", "inner")];
    const script = `mooring resume local:${inner} --detach; setsid sleep 4242 & echo started; sleep 600`;
    const gate = laptop.spawn(["mooring", "gate", `vm1:${outer}`, "--", "sh", "-c", script]);
    await gate.waitFor("started");
    await laptop.must(["mooring", "stop", `vm1:${outer}`]);
    expect(await vm.processes(/^sleep 4242/)).toEqual([]);
    expect((await listed(laptop, inner)).state).toBe("running");
  });

  test("--idle stops a run, but never while it works", async () => {
    const { laptop, vm } = fleet;
    const start = async (prompt: string) =>
      (await laptop.json(["new", "claude", "--host", "vm1", "--prompt", prompt, "--idle", "3s", "--detach"])).thread.id;
    const [busy, idle] = [await start("/busy ~/idle-go"), await start("hello")];
    await becomes(idle, "saved");
    expect((await listed(laptop, busy)).activity).toBe("working");
    await vm.write("idle-go", "");
    await becomes(busy, "saved");
  });

  test("with --persist none there is no dtach, and the run ends with the link", async () => {
    const { id, terminal } = await attached(fleet.laptop, fleet.vm, ["--persist", "none"]);
    expect(await fleet.vm.processes(new RegExp(`dtach.*${(await listed(fleet.laptop, id)).run?.id}`))).toEqual([]);
    terminal.signal("SIGKILL");
    await becomes(id, "saved");
  });

  test("a launch that is delayed past its withdrawal starts no harness", async () => {
    const { laptop, desktop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    // Only the first keeper is held up, until the file is removed.
    const slow = "mkdir ~/held 2>/dev/null && while [ -e ~/hold ]; do sleep 0.05; done";
    const [starter, real] =
      lab.system === "mac" ? [MAC_PYTHON, MAC_PYTHON_SOURCE] : ["/usr/local/bin/dtach", "/usr/bin/dtach"];
    await vm.write("hold", "");
    const script = `#!/bin/sh\ncase "$*" in *keeper/__main__*) ${slow};; esac\nexec ${real} "$@"\n`;
    await vm.write(starter, script, { asRoot: true, mode: 0o755 });
    const delayed = laptop.json(["resume", `vm1:${id}`, "--detach"]);
    await eventually(() => vm.exists("held"));
    const second = await desktop.json(["resume", `vm1:${id}`, "--detach"]);
    expect(second.status).toBe("started");
    await startOf(vm, second.thread.run.id);
    await vm.must("rm hold");
    expect((await delayed).status).toBe("running");
    expect((await journal(vm, "start")).filter(({ thread }) => thread === id)).toHaveLength(2);
  });

  test("a reboot frees a thread; a run from another machine's boot is unknown until assumed stopped", async () => {
    const { laptop, vm } = fleet;
    const [ours, foreign] = [await running(), await running()];
    await vm.reboot();
    const files = `${STATE}/run/runs/${foreign.run.id}/record.json ${STATE}/run/leases/*${foreign.id}`;
    await vm.must(`sed -i 's/${(await record(vm, foreign.run.id)).machine}/another-machine/' ${files}`);
    expect((await listed(laptop, ours.id)).state).toBe("saved");
    expect((await listed(laptop, foreign.id)).state).toBe("unknown");
    expect(await refusal(laptop, ["resume", foreign.name, "--detach"])).toMatchObject({
      status: 5,
      code: "unknown_state",
    });
    expect(await refusal(laptop, ["rm", foreign.name, "--yes", "--stop"])).toMatchObject({ status: 5 });
    expect((await laptop.json(["resume", foreign.name, "--detach", "--assume-stopped"])).status).toBe("started");
    expect((await laptop.json(["log", foreign.name])).events.map(({ action }) => action)).toContain("assume_stopped");
  });
});
