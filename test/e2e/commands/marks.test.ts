import { expect, test } from "vitest";
import type { Thread } from "../../../src/core/thread.js";
import { describeLab, eventually } from "../../support/lab/index.js";
import { switchTo } from "../../support/lab/release.js";
import { record, useFleet } from "../../support/runs.js";

describeLab("names, pins and read marks", (lab) => {
  const fleet = useFleet(lab);

  test("a named agent is unread once it has finished unseen, until somebody looks", async () => {
    const { laptop, desktop, vm } = fleet;
    const start = ["new", "claude", "vm1:", "--name", "fix", "--detach", "-p", "/busy go"];
    const { thread } = await laptop.json(start);
    expect(thread).toMatchObject({ name: "fix", pinned: false, unread: false });
    const recorded = (fields: object) =>
      eventually(async () => expect(await record(vm, thread.run.id)).toMatchObject(fields));
    const listed = async (): Promise<Thread> => (await desktop.json(["ls", "vm1"])).threads[0];
    await recorded({ activity: "working" });
    await vm.write("go", "");
    await recorded({ activity: "idle" });
    expect(await desktop.must("mooring ls vm1")).toMatch(/ fix +vm1 +claude +idle, unread /);

    const terminal = desktop.terminal(["mooring", "resume", "vm1:fix"]);
    await terminal.waitFor("GOT[");
    await terminal.submit("/wait allowed");
    await recorded({ activity: "waiting" });
    terminal.type("\x1c");
    await terminal.exit();
    expect(await listed()).toMatchObject({ unread: false, waitingSince: expect.stringMatching(/^20/) });
    expect(await laptop.must("mooring ls vm1 --waiting -q")).toBe(thread.ref);

    await vm.kill((await record(vm, thread.run.id)).child_pid);
    await recorded({ phase: "ended" });
    expect(await listed()).toMatchObject({ state: "saved", unread: true, waitingSince: null });
    await laptop.must("mooring show vm1:fix");
    expect(await listed()).toMatchObject({ unread: false });
  });

  test("every client sees them, and they outlast a delete by the first release", async () => {
    const { laptop, desktop, vm } = fleet;
    const id = await vm.seed("claude", "app", "Shorten the landing page");
    await laptop.must(`mooring rename vm1:${id} página && mooring pin vm1:página`);
    expect(await desktop.must("mooring ls vm1")).toMatch(/^ID +NAME +PIN .*\n\S+ +página +\* /);
    expect(await desktop.must(["mooring", "completion", "bash", "--line=mooring stop vm1:pá"])).toBe("página");
    await switchTo(desktop, "released");
    await desktop.must(`mooring ls vm1 --cached && mooring rm vm1:${id} --yes`);
    const { thread } = await laptop.json(["trash", "restore", "vm1:página"]);
    expect(thread).toMatchObject({ id, name: "página", pinned: true, unread: false });
  });
});
