import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { describeLab, eventually, journal } from "../../support/lab/index.js";
import { attached, isAlive, listed, refusal, STATE, settled, useFleet } from "../../support/runs.js";

describeLab("handing a thread over", (lab) => {
  const fleet = useFleet(lab);
  const offer = async (name: string, ...more: string[]) =>
    (await fleet.laptop.json(["handoff", "offer", name, "--goal", "Get it green", ...more])).handoff;
  const trail = ({ steps }: { steps: { state: string }[] }) => steps.map(({ state }) => state);
  const WHOLE_TRAIL = ["requested", "prepared", "committed", "resumed", "retired"];

  test("the offerer keeps control until the named client takes it, and is then told", async () => {
    const { laptop, desktop, vm } = fleet;
    const { name, terminal } = await attached(laptop, vm);
    await desktop.must(["mooring", "send", name, "parked one"]);
    expect(await refusal(desktop, ["handoff", "offer", name, "--goal", "mine"])).toMatchObject({ status: 3 });
    const terms = ["--notes", "é flaky", "--to", `${desktop.user}@desktop`, "--key", "k1"];
    const handoff = await offer(name, ...terms);
    const messages = [
      { kind: "prompt", text: "first" },
      { kind: "message", text: "GOT[first] SEEN[]" },
    ];
    const manifest = {
      branch: null,
      directory: vm.path("app"),
      files: [],
      goal: "Get it green",
      messages,
      notes: "é flaky",
      parkedPrompts: ["parked one"],
    };
    expect(handoff).toMatchObject({ state: "prepared", offered: true, manifest });
    expect(handoff.digest).toBe(`sha256:${createHash("sha256").update(JSON.stringify(manifest)).digest("hex")}`);
    expect(await offer(name, ...terms)).toEqual(handoff);
    const reused = await refusal(laptop, ["handoff", "offer", name, "--goal", "another", ...terms]);
    expect(reused).toMatchObject({ status: 2, message: expect.stringContaining("key was already used") });
    expect(await refusal(laptop, ["handoff", "offer", name, "--goal", "second"])).toMatchObject({ status: 3 });
    expect(await refusal(laptop, ["handoff", "take", handoff.id, "--detach"])).toMatchObject({ status: 3 });
    await terminal.submit("still mine");
    await terminal.waitFor("GOT[still mine]");

    const taker = desktop.terminal(["mooring", "handoff", "take", handoff.id]);
    expect(await terminal.exit()).toBe(3);
    await taker.waitFor("GOT[still mine]");
    await taker.submit("now mine");
    await taker.waitFor("GOT[now mine]");
    expect(taker.raw()).toContain("Goal: Get it green");
    const again = await desktop.json(["handoff", "take", handoff.id, "--detach"]);
    expect(trail(again.handoff)).toEqual(WHOLE_TRAIL);
    expect(again.thread.run.controller.client).toContain("@desktop");
    expect(await refusal(laptop, ["handoff", "abort", handoff.id])).toMatchObject({ status: 3 });
    const events = (await laptop.json(["log", name])).events.filter(({ action }) => action === "handoff");
    expect(events.map(({ detail }) => detail)).toEqual(WHOLE_TRAIL.map((state) => `${handoff.id} ${state}`));
  });

  test("an offer cannot be taken once control has moved, even in a later run", async () => {
    const { laptop, desktop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    const handoff = await offer(id);
    const visitor = laptop.terminal(["mooring", "resume", id]);
    await visitor.waitFor("READY");
    visitor.type("/exit\r");
    await visitor.exit();
    const refused = await refusal(desktop, ["handoff", "take", handoff.id, "--detach"]);
    expect(refused).toMatchObject({ status: 3, message: expect.stringContaining("control has moved") });
    expect((await listed(laptop, id)).state).toBe("saved");
    expect((await desktop.json(["handoff", "take", (await offer(id)).id, "--detach"])).thread.state).toBe("running");
  });

  test("either side can abort, with a reason", async () => {
    const handoff = await offer(await fleet.vm.seed("claude", "app", "first"));
    const aborted = await fleet.desktop.json(["handoff", "abort", handoff.id, "--reason", "not today"]);
    expect(aborted.handoff).toMatchObject({ state: "aborted", reason: "not today" });
    expect(await refusal(fleet.desktop, ["handoff", "take", handoff.id, "--detach"])).toMatchObject({ status: 3 });
    expect(await refusal(fleet.desktop, ["handoff", "show", "h000000000000"])).toMatchObject({ status: 4 });
  });

  test("purging a thread destroys its manifests and its prompts too", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    await laptop.must(["mooring", "send", id, "MARK_secret", "--wait"]);
    await laptop.must(["mooring", "send", id, "last", "--wait"]);
    // The reply comes before the run has ended, and a keeper that is ending cannot answer for an offer.
    await eventually(async () => expect((await listed(laptop, id)).state).toBe("saved"));
    const handoff = await offer(id);
    await laptop.must(`mooring rm ${id} --yes --stop; mooring trash purge ${id} --yes`);
    expect((await laptop.json(["handoff", "show", handoff.id])).handoff.manifest).toBeNull();
    expect((await vm.sh(`grep -rl MARK_secret ${STATE}`)).stdout).toBe("");
  });

  test("a plain takeover leaves the same trail, marked as unoffered, and ends the open offer", async () => {
    const { name } = await attached(fleet.laptop, fleet.vm);
    await offer(name);
    await fleet.desktop.must(["mooring", "takeover", name, "--detach"]);
    const [takeover, offered] = (await fleet.desktop.json(["handoff", "ls", name])).handoffs;
    expect(takeover).toMatchObject({
      offered: false,
      from: expect.stringContaining("@laptop"),
      takenBy: expect.stringContaining("@desktop"),
    });
    expect(trail(takeover)).toEqual(WHOLE_TRAIL);
    expect(offered.state).toBe("aborted");
  });

  test("the old run is stopped only once the new one is up, and a failed stop can be tried again", async () => {
    const { laptop, desktop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    await laptop.must(["mooring", "resume", id, "--detach"]);
    const old = await settled(laptop, vm, id);
    const handoff = await offer(id);
    const take = ["handoff", "take", handoff.id, "--detach", "--harness", "claude"];
    await vm.write(".profile", "export PATH=/usr/bin:/bin\n", { append: true });
    expect(await refusal(desktop, [...take, "--stop-old"])).toMatchObject({ code: "harness_failed" });
    expect(await isAlive(vm, old.child_pid)).toBe(true);
    await vm.must("sed -i '$d' .profile");

    const taken = await desktop.json(take);
    expect(taken.handoff).toMatchObject({ state: "resumed", successor: taken.thread.ref });
    await eventually(async () => expect((await journal(vm, "turn")).at(-1)?.text).toContain("Goal: Get it green"));
    const unreadable = `${STATE}/run/runs/${old.id}/record.json`;
    await vm.must(`chmod 0 ${unreadable}`);
    expect((await desktop.mooring(["handoff", "retire", handoff.id])).status).toBe(1);
    await vm.must(`chmod 600 ${unreadable}`);
    const retired = (await desktop.json(["handoff", "retire", handoff.id])).handoff;
    expect(trail(retired).slice(2)).toEqual(["committed", "resumed", "retire_failed", "retired"]);
    expect(await isAlive(vm, old.child_pid)).toBe(false);
  });
});
