import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, type Machine, standIn } from "../../support/lab/index.js";
import { Resident } from "../../support/resident/index.js";
import { turns } from "../../support/runs.js";

describeLab("one library object", (lab) => {
  let laptop: Machine;
  let vm1: Host;
  let vm2: Host;
  let slow: Host;

  beforeAll(async () => {
    const host = (name: string) => lab.host(name, { harnesses: [standIn] });
    [laptop, vm1, vm2, slow] = await Promise.all([lab.client("laptop"), host("vm1"), host("vm2"), host("slow")]);
    await laptop.must("mooring host add vm1 vm2 slow");
  });

  test("lists, sends, resumes and keeps two attachments at once, through a cut link", async () => {
    const seed = (host: Host) => host.seed("claude", "app", "first");
    const [left, right, resumed, sent] = [await seed(vm1), await seed(vm1), await seed(vm2), await seed(vm2)];
    await slow.must("mkfifo gate; echo '[ ! -p ~/gate ] || cat ~/gate' >.bashrc");
    const { call, seen, process } = new Resident(laptop);
    const names = [`vm1:${left}`, `vm1:${right}`];
    const attachments = names.map((name) => call("attach", name));
    const replays = () => names.map((name) => seen(name).filter((saw) => saw === "replay").length);
    await eventually(() => expect(replays()).toEqual([1, 1]));

    // A bare id is found without the slow host, whose login two listings wait for. One of them gives up.
    const [patient, impatient] = [call("list", {}), call("list", {})];
    expect(await call("resume", resumed, {})).toMatchObject({ status: "started", thread: { host: "vm2" } });
    await call("cancel", impatient.number);
    expect(await impatient).toEqual({ message: "Enough." });
    await slow.must("mv gate open; echo >open");
    expect((await patient).hosts.map(({ status }: { status: string }) => status)).toEqual(["ok", "ok", "ok", "ok"]);

    await lab.cut(laptop, vm1);
    const duringCut = call("send", `vm2:${sent}`, "MARK_cut", { wait: true });
    await eventually(() => names.every((name) => seen(name).includes("reconnecting")));
    expect((await duringCut).reply).toContain("MARK_cut");
    const afterCut = call("list", { hosts: ["vm1", "vm2"], live: true });
    await lab.heal(laptop, vm1);
    expect((await afterCut).threads.map(({ id }: { id: string }) => id)).toEqual(
      expect.arrayContaining([left, right, resumed]),
    );
    await eventually(() => expect(replays()).toEqual([2, 2]));

    for (const name of names) await call("type", name, `typed into ${name}\r`);
    await eventually(async () =>
      expect([await turns(vm1, left), await turns(vm1, right)]).toEqual(
        names.map((name) => ["first", `typed into ${name}`]),
      ),
    );
    for (const name of names) await call("detach", name);
    expect(await Promise.all(attachments)).toEqual([{ kind: "detached" }, { kind: "detached" }]);
    expect(names.map(seen)).toEqual(Array(2).fill(["replay", "reconnecting", "replay"]));

    await call("close");
    process.stdin.end();
    expect(await process.exited).toMatchObject({ status: 0, stderr: "" });
  });

  test("starts, follows, reads, searches, takes over, stops and moves a thread", async () => {
    const { call, seen, process } = new Resident(laptop);
    await Promise.all([vm1.prepare("web"), vm2.prepare("web")]);
    const following = call("follow", {});
    const { status, thread } = await call("start", "claude", { host: "vm1", directory: "web" });
    expect([status, thread.directory]).toEqual(["started", vm1.path("web")]);
    await eventually(() => seen(thread.id).includes("started"));

    await call("send", thread.ref, "Plant the quince", { wait: true });
    expect((await call("read", thread.ref, {})).entries).toMatchObject([
      { kind: "prompt", text: "Plant the quince" },
      { kind: "message" },
    ]);
    expect((await call("read", thread.ref, { last: 1 })).entries).toMatchObject([{ kind: "message" }]);
    expect(await call("search", "quince", { hosts: ["vm1"] })).toMatchObject({
      total: 1,
      threads: [{ id: thread.id }],
    });
    expect(await call("takeover", thread.ref, {})).toMatchObject({ status: "running", from: null });
    expect(await call("move", thread.ref, "vm2", {})).toMatchObject({
      name: "MooringError",
      code: "held",
      hint: expect.stringContaining("--stop"),
    });

    expect(await call("stop", thread.ref, {})).toMatchObject({ status: "stopped", thread: { state: "saved" } });
    await eventually(() => seen(thread.id).at(-1) === "ended");
    expect(await call("move", thread.ref, "vm2", {})).toMatchObject({
      status: "moved",
      thread: { host: "vm2", id: thread.id },
    });

    await call("close");
    expect(await following).toBeUndefined();
    process.stdin.end();
    expect(await process.exited).toMatchObject({ status: 0, stderr: "" });
  });
});
