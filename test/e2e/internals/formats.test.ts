import { readdirSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { SNAPSHOT, startMachines } from "../../formats/machines.js";
import { describeLab, type Machine } from "../../support/lab/index.js";

const samples = new URL("../../formats/", import.meta.url);

for (const version of readdirSync(samples).filter((name) => /^v\d+$/.test(name))) {
  describeLab(`what format ${version} stored`, (lab) => {
    let laptop: Machine;
    let threads: { ref: string; title: string | null; host: string; harness: string; state: string }[];
    const ref = (title: string) => threads.find((thread) => thread.title?.startsWith(title))?.ref ?? "";
    const ask = (thread: string) => laptop.must(["mooring", "send", thread, "again", "--wait"]);

    beforeAll(async () => {
      const { image: _, ...machines } = await startMachines(lab);
      for (const machine of Object.values(machines)) {
        await machine.must([...SNAPSHOT, "load"], {
          input: readFileSync(new URL(`${version}/${machine.name}.json`, samples)),
        });
      }
      ({ laptop } = machines);
      ({ threads } = await laptop.json(["ls"]));
    });

    test("the hosts, the settings and the threads are all there, and the lease of an earlier boot is freed", () => {
      expect(threads.map(({ host, harness, title, state }) => `${host} ${harness} ${title} ${state}`).sort()).toEqual([
        "vm1 claude boxed MARK_boxed saved",
        "vm1 claude live MARK_live saved",
        "vm1 mine null saved",
        "vm2 claude moved MARK_moved saved",
      ]);
    });

    test("the ledger has its events and its offer, and the parked prompt is delivered", async () => {
      const { events } = await laptop.json(["log", ref("live")]);
      expect(events.map(({ action }) => action)).toEqual(
        expect.arrayContaining(["start", "attach", "handoff", "recover"]),
      );
      const [offer] = (await laptop.json(["handoff", "ls", ref("live")])).handoffs;
      expect(offer).toMatchObject({ state: "prepared", manifest: { goal: "Get it green" } });
      expect((await laptop.json(["handoff", "take", offer.id, "--detach"])).handoff.state).toBe("retired");
      expect(await ask(ref("live"))).toContain("SEEN[MARK_live,MARK_parked]");
    });

    test("the trash restores, and remembers the move", async () => {
      const trashed = (await laptop.json(["trash", "ls"])).threads;
      const [deleted, moved] = ["deleted", "moved"].map((word) => trashed.find(({ title }) => title.startsWith(word)));
      await laptop.must(["mooring", "trash", "restore", deleted.ref]);
      expect(await ask(deleted.ref)).toContain("SEEN[MARK_deleted]");
      expect((await laptop.json(["resume", moved.ref, "--detach"])).error).toMatchObject({ code: "moved" });
    });

    test("the sandbox gets a new container, with its history", async () => {
      expect(await ask(ref("boxed"))).toContain("SEEN[MARK_boxed]");
    });

    test("the board has its item and its claim", async () => {
      expect(await laptop.must("mooring board items")).toContain("Fix the upload test");
      expect(await laptop.must("mooring board claims --all")).toContain("on it");
    });
  });
}
