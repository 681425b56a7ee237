import { expect, test } from "vitest";
import { describeLab, eventually } from "../../support/lab/index.js";
import { attached, listed, record, refusal, STATE, settled, useFleet } from "../../support/runs.js";

const DIES_LATE = `#!/bin/sh
printf 'starting\\033[2J\\033[HNo credit is left.\\n'
until [ -e ~/die ]; do sleep 0.05; done
exit 3
`;

describeLab("what is kept of a run that is over", (lab) => {
  const fleet = useFleet(lab);

  test("one that exits before it has a thread keeps its status and last screen for log, peek, show and wait", async () => {
    const { laptop, vm } = fleet;
    await vm.write("/usr/local/bin/opencode", DIES_LATE, { asRoot: true, mode: 0o755 });
    const { thread } = await laptop.json(["new", "opencode", "--host", "vm1", "--detach"]);
    expect(thread.id).toBeNull();
    await vm.write("die", "");
    expect((await laptop.json(["wait", thread.ref])).event).toBe("ended");

    const ending = { exit: { run: thread.run.id, status: 3, reason: null }, screen: "No credit is left." };
    for (const command of ["log", "peek", "show"]) {
      expect(await laptop.json([command, thread.ref])).toMatchObject(ending);
      const { status, stdout, stderr } = await laptop.mooring([command, `vm1:${thread.run.id}`]);
      expect([status, stdout + stderr]).toEqual([0, expect.stringContaining("No credit is left.")]);
      expect(stderr).toContain("exited with status 3");
    }
    expect((await laptop.json(["log", thread.ref])).events.map(({ action }) => action)).toEqual(["start", "exit"]);
    expect(await laptop.must(["mooring", "wait", thread.ref])).toMatch(new RegExp(`^ended +vm1:${thread.run.id} `));
    expect((await laptop.json(["ls", "vm1", "--all"])).threads).toEqual([]);
  });

  test("so does one that had an id but saved nothing, also if its keeper was killed", async () => {
    const { laptop, vm } = fleet;
    const start = async () => {
      const { thread } = await laptop.json(["new", "claude", "--host", "vm1", "--detach"]);
      await settled(laptop, vm, thread.id);
      return thread;
    };
    const [stopped, killed] = await Promise.all([start(), start()]);
    await laptop.must(["mooring", "stop", stopped.ref]);
    expect(await laptop.json(["peek", stopped.id.slice(0, 8)])).toMatchObject({
      exit: { reason: expect.stringContaining("stopped by") },
      screen: expect.stringContaining(`READY ${stopped.id}`),
    });
    await vm.kill((await record(vm, killed.run.id)).keeper_pid);
    await laptop.must(["mooring", "wait", killed.ref]);
    await eventually(async () => {
      expect(await laptop.json(["peek", killed.ref])).toMatchObject({ exit: { status: null }, partial: true });
    });
  });

  test("peek shows a saved thread's last screen and still exits 1; a purge destroys it, also after a /clear", async () => {
    const { laptop, vm } = fleet;
    const { id, name, terminal } = await attached(laptop, vm);
    await terminal.submit("MARK_private");
    await terminal.waitFor("GOT[MARK_private]");
    await terminal.submit("/clear");
    await eventually(async () => expect(await listed(laptop, id)).toMatchObject({ state: "saved" }));
    await terminal.submit("later");
    const [, next = ""] = /THREAD (\S+)/.exec(await terminal.waitFor("GOT[later]")) ?? [];
    await terminal.submit("/exit 7");
    expect(await terminal.exit()).toBe(1);

    expect(await laptop.mooring(["peek", next])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("GOT[MARK_private]"),
      stderr: expect.stringContaining("exited with status 7"),
    });
    expect(await laptop.json(["peek", next])).toMatchObject({ exit: { status: 7 }, error: { code: "failed" } });
    await laptop.must(["mooring", "rm", name, "--yes"]);
    expect(await refusal(laptop, ["peek", name])).toMatchObject({ status: 4, code: "not_found" });
    await laptop.must(["mooring", "trash", "purge", name, "--yes"]);
    expect((await vm.run(["grep", "-rl", "MARK_private", STATE])).stdout).toBe("");
  });

  test("a thread that was deleted by hand is not taken for a run that saved nothing", async () => {
    const { laptop, vm } = fleet;
    const name = `vm1:${await vm.seed("claude", "gone", "first")}`;
    await laptop.must(`mooring resume ${name} --detach; mooring stop ${name}`);
    await vm.must("rm -r .claude/projects/*gone");
    for (const command of ["show", "peek"]) expect(await refusal(laptop, [command, name])).toMatchObject({ status: 4 });
  });
});
