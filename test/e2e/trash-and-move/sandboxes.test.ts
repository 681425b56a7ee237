import { expect, test } from "vitest";
import { LabEngine } from "../../support/lab/engine.js";
import { describeLab, eventually, journal, standIn } from "../../support/lab/index.js";
import { copies, DESCRIBE_CHECKOUT, makeCheckout, save } from "./support.js";

describeLab("move and sandboxes", (lab) => {
  test("a thread and its work go into a sandbox and out again, and nothing planted there reaches the host", async () => {
    const [vm, laptop] = await Promise.all([lab.host("vm1", { harnesses: [standIn] }), lab.client("laptop")]);
    const engine = await LabEngine.start(vm);
    await laptop.must(["mooring", "sandbox", "create", "vm1:box", "--image", await engine.standInImage()]);
    await makeCheckout(vm, "repo");
    const { id, text } = await save(vm, "repo/src");

    const inside = await laptop.json(["move", `vm1:${id}`, "vm1", "--sandbox", "box", "--with-work"]);
    expect(inside).toMatchObject({ status: "moved", thread: { sandbox: "box", directory: "/work/src" } });
    expect(await copies(vm, id)).toEqual([]);
    await laptop.must(["mooring", "resume", inside.thread.ref, "--detach"]);
    const started = () => journal(vm, "start", engine.folder("box", "home/stand-in.journal"));
    await eventually(async () => expect(await started()).toMatchObject([{ thread: id, cwd: "/work/src" }]));

    const plant = `cd /work; git config core.fsmonitor "touch ${vm.path("planted")}; false"
      mkdir -p ~/.claude/tasks/${id}; ln -s ${vm.path(".ssh")} ~/.claude/tasks/${id}/keys`;
    await laptop.must(["mooring", "sandbox", "shell", "vm1:box", "--", "sh", "-ec", plant]);
    const out = await laptop.mooring(["move", inside.thread.ref, "vm1", "--with-work", "--stop"]);
    expect(out).toMatchObject({ status: 0, stderr: expect.stringContaining("keys is a link") });
    expect(out.stderr).toContain(vm.path("box/src"));
    expect((await copies(vm, id)).map((copy) => copy.startsWith(text))).toEqual([true]);
    expect(await vm.must(DESCRIBE_CHECKOUT, { cwd: "box" })).toBe(await vm.must(DESCRIBE_CHECKOUT, { cwd: "repo" }));
    expect([await vm.exists("planted"), await vm.must(["ls", `.claude/tasks/${id}`])]).toEqual([false, ""]);
  });
});
