import { beforeAll, expect, test } from "vitest";
import { LabEngine } from "../../support/lab/engine.js";
import { describeLab, eventually, type Host, journal, type Machine, standIn } from "../../support/lab/index.js";
import { copies, DESCRIBE_CHECKOUT, makeCheckout, makeRichCheckout, save, useLfs } from "./support.js";

describeLab("move and sandboxes", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let engine: LabEngine;
  let image: string;

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([lab.host("vm1", { harnesses: [standIn] }), lab.client("laptop")]);
    engine = await LabEngine.start(vm);
    image = await engine.standInImage();
    await useLfs(vm);
  });

  const inside = (name: string, script: string) =>
    laptop.must(["mooring", "sandbox", "shell", `vm1:${name}`, "--", "sh", "-ec", script]);

  test("a thread and its work go into a sandbox and out again, and nothing planted there reaches the host", async () => {
    await laptop.must(["mooring", "sandbox", "create", "vm1:box", "--image", image]);
    await makeCheckout(vm, "repo");
    const { id, text } = await save(vm, "repo/src");

    const moved = await laptop.json(["move", `vm1:${id}`, "vm1", "--sandbox", "box", "--with-work"]);
    expect(moved).toMatchObject({ status: "moved", thread: { sandbox: "box", directory: "/work/src" } });
    expect(await copies(vm, id)).toEqual([]);
    await laptop.must(["mooring", "resume", moved.thread.ref, "--detach"]);
    const started = () => journal(vm, "start", engine.folder("box", "home/stand-in.journal"));
    await eventually(async () => expect(await started()).toMatchObject([{ thread: id, cwd: "/work/src" }]));

    const plant = `cd /work; git config core.fsmonitor "touch ${vm.path("planted")}; false"
      mkdir -p ~/.claude/tasks/${id}; ln -s ${vm.path(".ssh")} ~/.claude/tasks/${id}/keys`;
    await inside("box", plant);
    const out = await laptop.mooring(["move", moved.thread.ref, "vm1", "--with-work", "--stop"]);
    expect(out).toMatchObject({ status: 0, stderr: expect.stringContaining("keys is a link") });
    expect(out.stderr).toContain(vm.path("box/src"));
    expect((await copies(vm, id)).map((copy) => copy.startsWith(text))).toEqual([true]);
    expect(await vm.must(DESCRIBE_CHECKOUT, { cwd: "box" })).toBe(await vm.must(DESCRIBE_CHECKOUT, { cwd: "repo" }));
    expect([await vm.exists("planted"), await vm.must(["ls", `.claude/tasks/${id}`])]).toEqual([false, ""]);
  });

  test("--from warns of submodules, and of LFS files in an image that has no git-lfs", async () => {
    await makeRichCheckout(vm, "rich");
    const create = ["sandbox", "create", "vm1:plain", "--image", image, "--from", "vm1:rich"];
    const { status, stderr } = await laptop.mooring(create);
    expect(status, stderr).toBe(0);
    expect(stderr).toContain("In vm1:plain, 1 submodule is empty: lib.\n  Run there: git submodule update");
    expect(stderr).toContain("are only pointers: kept.bin, lost.bin, é new.bin.\n  Install git-lfs there");
  });

  test("with git-lfs the content goes in, and comes out to a worktree in which none of the sandbox's hooks runs", async () => {
    await laptop.must(["mooring", "sandbox", "create", "vm1:full", "--image", image]);
    await vm.must(["install", "-D", "/usr/bin/git-lfs", engine.folder("full", "home/.local/bin/git-lfs")]);
    await inside("full", "git lfs install --skip-repo");
    await vm.must("git -C rich config core.hooksPath hooks");
    const { id } = await save(vm, "rich");
    await laptop.must(["mooring", "move", `vm1:${id}`, "vm1", "--sandbox", "full", "--with-work"]);
    const work = `cat kept.bin 'é new.bin'; echo agent >kept.bin; git commit -qam Agent; mkdir hooks
      for hook in post-checkout post-index-change reference-transaction; do
        printf '#!/bin/sh\\ntouch ${vm.path("hooked")}\\n' >hooks/$hook; chmod +x hooks/$hook
      done`;
    expect(await inside("full", work)).toBe("kept\nnew");

    const { thread } = await laptop.json(["move", `vm1:${id}`, "vm1", "--with-work", "--worktree", "out"]);
    expect(await vm.must("cat kept.bin 'é new.bin'; ls hooks | wc -l", { cwd: thread.directory })).toBe(
      "agent\nnew\n3",
    );
    expect(await vm.must("git -C rich log --format=%s out")).toBe("Agent\nrich");
    expect(await vm.exists("hooked")).toBe(false);
  });
});
