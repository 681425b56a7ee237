import { beforeAll, describe, expect, test } from "vitest";
import { LabEngine } from "../../support/lab/engine.js";
import {
  describeLab,
  type Host,
  journal,
  type Machine,
  releasedClient,
  standIn,
  switchTo,
} from "../../support/lab/index.js";
import type { Version } from "../../support/lab/release.js";
import { attached, listed, record, refusal, STATE, startOf, turns } from "../../support/runs.js";
import { copies, save } from "../trash-and-move/support.js";

const BOTH_WAYS: [Version, Version][] = [
  ["released", "current"],
  ["current", "released"],
];

describeLab("this checkout beside the release", (lab) => {
  const clients = {} as Record<Version, Machine>;
  let vm: Host;
  let image: string;

  beforeAll(async () => {
    [clients.released, clients.current, vm] = await Promise.all([
      releasedClient(lab, "released"),
      lab.client("current"),
      lab.host("vm1", { harnesses: [standIn] }),
      lab.host("vm2", { harnesses: [standIn] }).then((host) => host.prepare("app")),
    ]);
    await Promise.all(Object.values(clients).map((client) => client.must("mooring host add vm1")));
    image = await (await LabEngine.start(vm)).standInImage();
  });

  const seed = async (prompt: string) => {
    const id = await vm.seed("claude", "app", prompt);
    return { id, name: `vm1:${id}` };
  };
  const ask = (client: Machine, thread: string, text: string) =>
    client.must(["mooring", "send", thread, text, "--wait"]);

  test("twenty racing resumes from both start one harness", async () => {
    const { id, name } = await seed("first");
    const args = ["resume", name, "--detach", "--connect-timeout", "2m"];
    const racers = Array.from({ length: 10 }, () => Object.values(clients)).flat();
    const answers = await Promise.all(racers.map((client) => client.json(args)));
    expect(answers.map(({ status, error }) => status ?? error).sort()).toEqual([
      ...Array(19).fill("running"),
      "started",
    ]);
    expect(new Set(answers.map(({ thread }) => thread.run.id)).size).toBe(1);
    await startOf(vm, answers[0].thread.run.id);
    expect((await journal(vm, "start")).filter(({ thread, launch }) => thread === id && launch)).toHaveLength(1);
    await clients.released.must(["mooring", "stop", name]);
    expect((await vm.must(`ls -d ${STATE}/helpers/*/`)).split("\n"), "each brought its own helper").toHaveLength(2);
  });

  test("the release restores a batch's entry and a pin's copy, and its own delete and purge leave no copy", async () => {
    const { current, released } = clients;
    const [old, swept, deleted] = await Promise.all([save(vm, "old"), save(vm, "old"), save(vm, "old")]);
    await current.must(["mooring", "pin", `vm1:${swept.id}`, `vm1:${deleted.id}`]);
    await released.must(["mooring", "rm", `vm1:${deleted.id}`, "--yes"]);
    await vm.must(["rm", swept.transcript]);
    await current.must("mooring rm --older-than 0s --host vm1 --dir '~/old' --yes");
    const trashed = (await released.json(["trash", "ls", "vm1"])).threads.map(({ id }: { id: string }) => id);
    expect(trashed).toEqual([old.id, swept.id, deleted.id]);
    for (const { id, text } of [old, swept]) {
      await released.must(["mooring", "trash", "restore", `vm1:${id}`]);
      expect(await copies(vm, id)).toEqual([text]);
    }
    await released.must(["mooring", "trash", "purge", `vm1:${deleted.id}`, "--yes"]);
    expect((await current.json(["trash", "ls", "vm1"])).threads).toEqual([]);
    expect(await vm.must(["find", `${STATE}/pinned`, "-name", deleted.id])).toBe("");
  });

  describe.each(BOTH_WAYS)("what the %s client made, used by the %s one", (making, using) => {
    test("a keeper is seen, refuses a second keyboard, is taken over, takes a prompt and is stopped", async () => {
      const [maker, user] = [clients[making], clients[using]];
      const { id, name, terminal } = await attached(maker, vm);
      const { state, run } = await listed(user, id);
      expect({ state, client: run?.controller?.client }).toEqual({ state: "running", client: `dev@${making}` });
      expect(await user.terminal(["mooring", "resume", name]).exit()).toBe(3);
      expect(await user.must(["mooring", "peek", name])).toContain(`READY ${id}`);

      const taker = user.terminal(["mooring", "takeover", name]);
      expect(await terminal.exit()).toBe(3);
      expect(terminal.history()).toContain(`taken over by dev@${using}`);
      await taker.waitFor("READY");
      await taker.submit("typed");
      await taker.waitFor("GOT[typed]");
      taker.type("\x1c");
      expect(await taker.exit()).toBe(0);

      expect(await ask(user, name, "sent")).toContain("GOT[sent]");
      expect(await user.json(["stop", name])).toMatchObject({ status: "stopped", thread: { state: "saved" } });
      expect(await turns(vm, id)).toEqual(["first", "typed", "sent"]);
      const { events } = await maker.json(["log", name]);
      expect(events).toContainEqual(expect.objectContaining({ action: "takeover", client: `dev@${using}` }));
    });

    test("a lease holds while its harness outlives the keeper, and is free once that has gone", async () => {
      const [maker, user] = [clients[making], clients[using]];
      const { id, name, terminal } = await attached(maker, vm);
      await terminal.submit("/stubborn");
      await terminal.waitFor("STUBBORN");
      expect(await refusal(user, ["rm", name, "--yes"])).toMatchObject({ status: 3, code: "held" });
      const run = (await listed(user, id)).run?.id ?? "";
      const { pid } = await startOf(vm, run);
      terminal.signal("SIGKILL");
      await vm.kill((await record(vm, run)).keeper_pid);
      expect(await refusal(user, ["resume", name, "--detach"])).toMatchObject({ status: 3, code: "held" });
      await vm.kill(pid);
      expect(await ask(user, name, "again")).toContain("GOT[again]");
    });

    test("a deleted thread is listed and restored, and a moved one is followed and purged", async () => {
      const [maker, user] = [clients[making], clients[using]];
      const { id, name } = await seed("kept MARK_kept");
      const trashed = async (client: Machine) =>
        (await client.json(["trash", "ls", "vm1"])).threads.filter((thread: { id: string }) => thread.id === id);
      await maker.must(["mooring", "rm", name, "--yes"]);
      expect(await trashed(user)).toMatchObject([{ title: "kept MARK_kept", deletedBy: `dev@${making}` }]);
      await user.must(["mooring", "trash", "restore", name]);

      const { thread } = await maker.json(["move", name, "vm2"]);
      expect(await refusal(user, ["resume", name, "--detach"])).toMatchObject({ status: 4, code: "moved" });
      expect(await ask(user, thread.ref, "again")).toContain("SEEN[MARK_kept]");
      await user.must(["mooring", "trash", "purge", name, "--yes"]);
      expect(await trashed(maker)).toEqual([]);
    });

    test("a sandbox's run takes a prompt, and the sandbox is removed, restored and started again", async () => {
      const [maker, user] = [clients[making], clients[using]];
      const box = `vm1:${making}`;
      const launch = ["--host=vm1", `--sandbox=${making}`, `--image=${image}`, "--prompt=MARK_boxed", "--detach"];
      const thread = await maker.must(["mooring", "new", "claude", ...launch]);
      expect(await ask(user, thread, "second")).toContain("SEEN[MARK_boxed]");
      expect((await user.json(["sandbox", "ls", "vm1"])).sandboxes).toContainEqual(
        expect.objectContaining({ name: making, state: "running", image, runs: 1 }),
      );
      await user.must(["mooring", "sandbox", "rm", box, "--stop"]);
      await maker.must(["mooring", "trash", "restore", box]);
      expect(await ask(user, thread, "third")).toContain("SEEN[MARK_boxed]");
    });

    test("on one machine, the added hosts, the catalog, its index and the board open whole", async () => {
      const laptop = await lab.client(`from-${making}`);
      const board = (...args: string[]) => laptop.json(["board", ...args, "--repo", "example.com/acme/web"]);
      const { id } = await seed(`about ${making}ness`);
      await switchTo(laptop, making);
      await laptop.must("mooring host add vm1");
      const found = async () =>
        (await laptop.json(["search", `${making}ness`])).threads.map((thread: { id: string }) => thread.id).sort();
      expect(await found()).toEqual([id]);
      await board("open", "web#1", "--title", "Fix the upload test");
      await board("claim", "web#1", "--note", "on it");

      await switchTo(laptop, using);
      const cached = await laptop.json(["ls", "--cached"]);
      expect(cached.threads).toContainEqual(
        expect.objectContaining({ id, title: `about ${making}ness`, cached: true }),
      );
      expect(cached.warnings).toEqual([]);
      const later = await seed(`more ${making}ness`);
      expect(await found()).toEqual([id, later.id].sort());
      expect((await board("claims")).claims).toMatchObject([{ note: "on it" }]);
      await board("close", "web#1");

      await switchTo(laptop, making);
      await laptop.must(["mooring", "rm", `vm1:${id}`, "--yes"]);
      expect(await found()).toEqual([later.id]);
      expect((await board("items", "--state", "closed")).items).toMatchObject([{ title: "Fix the upload test" }]);
    });
  });
});
