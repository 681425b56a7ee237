import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, type Machine, standIn } from "../../support/lab/index.js";
import { listed, refusal, STATE } from "../../support/runs.js";
import { copies, DESCRIBE_CHECKOUT, fingerprint, makeCheckout, type Saved, save } from "./support.js";

// Unpacking the work is the last thing before the commit, so this holds a move with its thread staged.
const PAUSING_GIT = `#!/bin/sh
if [ "$1" = index-pack ] && mv ~/pause ~/paused 2>/dev/null; then while [ -e ~/paused ]; do sleep 0.05; done; fi
exec /usr/bin/git "$@"
`;

describeLab("move", (lab) => {
  let laptop: Machine;
  let desktop: Machine;
  let vm1: Host;
  let vm2: Host;

  beforeAll(async () => {
    [laptop, desktop, vm1, vm2] = await Promise.all([
      lab.client("laptop"),
      lab.client("desktop"),
      lab.host("vm1", { harnesses: [standIn] }),
      lab.host("vm2", { harnesses: [standIn], user: "ann", uid: 1001, python: "3.8" }),
    ]);
    for (const client of [laptop, desktop]) await client.must("mooring host add vm1 vm2");
    for (const host of [vm1, vm2]) await host.prepare("app");
    await vm2.write("/usr/local/bin/git", PAUSING_GIT, { asRoot: true, mode: 0o755 });
    await makeCheckout(vm1, "repo");
  });

  async function expectOnlyOn(host: Host, { id, text }: Saved): Promise<void> {
    expect(await copies(host === vm1 ? vm2 : vm1, id)).toEqual([]);
    expect((await copies(host, id)).map((copy) => copy.startsWith(text))).toEqual([true]);
    const { threads } = await desktop.json(["ls", "vm1", "vm2", "--all"]);
    expect(threads.filter((thread: Saved) => thread.id === id)).toMatchObject([{ host: host.name, state: "saved" }]);
  }

  /** Starts a move in a terminal, and returns when only its commit is left. */
  async function stage(thread: Saved, folder: string) {
    await vm2.write("pause", "");
    const args = ["move", `vm1:${thread.id}`, "vm2", "--with-work", "--dir", folder];
    const mover = laptop.terminal(["mooring", ...args], { cols: 200 });
    await eventually(() => vm2.exists("paused"));
    return { args, mover, proceed: () => vm2.must("rm paused") };
  }

  test("the old name says where the thread went, and what stays behind is restored only as a copy", async () => {
    const thread = await save(vm1, "app", 3_000_000);
    const old = `vm1:${thread.id}`;
    const moved = await laptop.json(["move", thread.id.slice(0, 8), "vm2"]);
    expect(moved).toMatchObject({ status: "moved", thread: { host: "vm2", directory: vm2.path("app") } });
    await expectOnlyOn(vm2, thread);
    const gone = await refusal(desktop, ["stop", moved.from]);
    expect(gone).toMatchObject({ status: 4, code: "moved", hint: expect.stringContaining(moved.thread.ref) });
    expect(await desktop.json(["move", old, "vm2"])).toMatchObject({ ...moved, status: "already_moved" });
    expect((await laptop.json(["log", old])).events).toMatchObject([{ action: "move", detail: "to vm2" }]);

    expect((await laptop.json(["trash", "ls"])).threads).toMatchObject([{ movedTo: { ref: moved.thread.ref } }]);
    const refused = await refusal(laptop, ["trash", "restore", old]);
    expect(refused).toMatchObject({ status: 3, hint: expect.stringContaining("--copy") });
    await laptop.must(["mooring", "trash", "restore", old, "--copy"]);
    expect(await copies(vm1, thread.id)).toEqual([thread.text]);
    expect(await refusal(laptop, ["move", old, "vm2"])).toMatchObject({ status: 3, code: "occupied" });
  });

  test("one store, a missing directory, a writer and a parked prompt are each refused with nothing changed", async () => {
    const thread = await save(vm1, await vm1.prepare("only-here"));
    const move = (...args: string[]) => refusal(laptop, ["move", `vm1:${thread.id}`, ...args]);
    await laptop.write(".ssh/config", "Host alias\n  HostName vm1\n", { append: true });
    expect(await move("alias")).toMatchObject({ status: 3, message: expect.stringContaining("that store already") });
    expect(await move("vm2", "--with-work")).toMatchObject({ status: 2, message: expect.stringContaining("git") });

    const person = desktop.terminal(["mooring", "resume", thread.id]);
    await person.waitFor("READY");
    expect(await move("vm2")).toMatchObject({ status: 3, code: "held", hint: expect.stringContaining("--stop") });
    expect(await move("vm2", "--stop")).toMatchObject({ status: 2, code: "missing_directory" });
    const { prompt } = await laptop.json(["send", thread.id, "later"]);
    expect(await move("vm2", "--stop", "--dir", "app")).toMatchObject({ status: 3, code: "would_lose_work" });
    expect(await listed(laptop, thread.id)).toMatchObject({ state: "running" });

    await laptop.must(["mooring", "send", thread.id, "--cancel", prompt.id]);
    await laptop.must(["mooring", "move", thread.id, "vm2", "--stop", "--dir", "app"]);
    await person.exit();
    await expectOnlyOn(vm2, thread);
  });

  test("--with-work clones the checkout into a new folder, and touches neither side's own", async () => {
    await vm2.write("repo/theirs", "kept");
    const before = await Promise.all([fingerprint(vm1, "repo"), fingerprint(vm2, "repo")]);
    const { id } = await save(vm1, "repo/src");
    expect(await refusal(laptop, ["move", id, "vm2", "--with-work", "--dir", "repo"])).toMatchObject({ status: 3 });
    const cwd = vm2.path(`repo-${id.slice(0, 8)}`);
    expect((await laptop.json(["move", id, "vm2", "--with-work"])).thread.directory).toBe(`${cwd}/src`);
    expect(await Promise.all([fingerprint(vm1, "repo"), fingerprint(vm2, "repo")])).toEqual(before);
    expect(await vm2.must(DESCRIBE_CHECKOUT, { cwd })).toBe(await vm1.must(DESCRIBE_CHECKOUT, { cwd: "repo" }));
    expect(await vm2.must("git remote get-url origin; ls", { cwd })).toBe("https://git.test/app.git\nsrc");
  });

  test("another client takes over from one that is suspended, which can then change nothing", async () => {
    const thread = await save(vm1, "repo");
    const { args, mover, proceed } = await stage(thread, "suspended");
    await mover.waitFor("Copying its work to vm2");
    const [{ pid = 0 } = {}] = await laptop.processes(/^node .* move /);
    await laptop.kill(pid, "SIGSTOP");
    await proceed();
    for (const host of ["vm1", "vm2"]) {
      const reason = expect.stringContaining("repeat the move");
      expect(await listed(desktop, thread.id, host)).toMatchObject({ state: "moving", reason });
    }
    expect(await refusal(desktop, ["resume", thread.id, "--detach"])).toMatchObject({ status: 3 });
    expect(await refusal(desktop, ["rm", thread.id, "--stop", "--yes"])).toMatchObject({ status: 3 });

    expect(await desktop.json(args)).toMatchObject({ status: "moved" });
    await laptop.kill(pid, "SIGCONT");
    expect(await mover.exit()).toBe(3);
    await expectOnlyOn(vm2, thread);
    expect(await vm2.must(`ls -A . ${STATE}/trash`)).not.toMatch(/^(\.mooring-|t\w{16}in$)/m);
  });

  test("Ctrl-C says that the thread has not moved, and gives the command that finishes the move", async () => {
    const thread = await save(vm1, "repo");
    const { mover, proceed } = await stage(thread, "cut");
    mover.type("\x03");
    await mover.waitFor("Interrupted. This command has not moved the thread.");
    const finish = `mooring move vm1:${thread.id} vm2 --dir cut --with-work`;
    await mover.waitFor(`finish:  ${finish}`);
    await mover.exit();
    await proceed();
    await eventually(async () => (await vm2.processes("index-pack|python")).length === 0);
    await laptop.must(finish);
    await expectOnlyOn(vm2, thread);
  });

  test("a writer started by hand during the copy keeps its thread", async () => {
    const thread = await save(vm1, "repo");
    const { mover, proceed } = await stage(thread, "contested");
    const byHand = vm1.terminal(["claude", "--resume", thread.id], { cwd: "repo" });
    await byHand.waitFor("READY");
    await proceed();
    expect(await mover.exit()).toBe(3);
    await byHand.submit("/exit");
    await byHand.exit();
    await expectOnlyOn(vm1, thread);
    expect(await vm2.exists("contested")).toBe(false);
  });

  test("after the commit the source's entry is kept, and any client finishes the move by the old name", async () => {
    const thread = await save(vm1, "repo");
    const { args, mover, proceed } = await stage(thread, "taken");
    await vm2.write("taken/in-the-way", "");
    await proceed();
    expect(await mover.exit()).toBe(3);
    expect(mover.screen()).toContain("To finish it, from any machine: mooring move");
    await Promise.all([vm1.reboot(), vm2.reboot()]);
    for (const command of [
      ["restore", "--copy"],
      ["purge", "--yes"],
    ]) {
      const refused = await refusal(desktop, ["trash", ...command, thread.id]);
      expect(refused).toMatchObject({ status: 3, hint: expect.stringContaining("mooring move") });
    }
    await vm2.must("rm taken/in-the-way");
    expect(await desktop.json(args)).toMatchObject({ status: "finished", thread: { directory: vm2.path("taken") } });
    await expectOnlyOn(vm2, thread);
    await desktop.must(["mooring", "trash", "purge", "--yes", thread.id]);
    expect(await refusal(desktop, ["stop", `vm1:${thread.id}`])).toMatchObject({ code: "moved" });
  });

  test("a full disk at the destination leaves the thread where it was", async () => {
    const disk = await vm2.smallDisk(`${STATE}/trash`, 256);
    const thread = await save(vm1, "app", 100_000);
    await disk.fill();
    expect(await refusal(laptop, ["move", thread.id, "vm2"])).toMatchObject({ status: 1, code: "disk_full" });
    await expectOnlyOn(vm1, thread);
    await disk.free();
  });

  test("a thread whose destination is gone for good comes back with --assume-lost", async () => {
    const thread = await save(vm1, "repo");
    const { args, mover, proceed } = await stage(thread, "lost");
    await vm2.write("lost/in-the-way", "");
    await proceed();
    await mover.exit();
    await vm2.powerOff();
    expect(await refusal(laptop, [...args, "--connect-timeout", "2s"])).toMatchObject({ status: 5 });
    await laptop.must(["mooring", "trash", "restore", `vm1:${thread.id}`, "--copy", "--assume-lost"]);
    expect(await listed(laptop, thread.id)).toMatchObject({ state: "saved" });
    expect(await copies(vm1, thread.id)).toEqual([thread.text]);
  });
});
