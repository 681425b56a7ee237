import { expect, test, vi } from "vitest";
import type { Listing } from "../../../src/core/thread.js";
import { kilo } from "../../support/lab/harnesses/kilo.js";
import { omp } from "../../support/lab/harnesses/omp.js";
import { pi } from "../../support/lab/harnesses/pi.js";
import { qwen } from "../../support/lab/harnesses/qwen.js";
import { describeLab, eventually, type Machine, needs, releasedClient, standIn } from "../../support/lab/index.js";
import { SLOW } from "./table.js";

vi.setConfig({ testTimeout: 3 * SLOW.timeoutMs });

const list = (client: Machine, host: string) => client.json<Listing>(["ls", host]);

describeLab("harnesses that share a host", (lab) => {
  test("pi and oh-my-pi in one store each list, and delete, only their own threads", async (context) => {
    needs(context, "pi");
    const env = { PI_CODING_AGENT_DIR: "/home/dev/both" };
    const [vm, laptop] = await Promise.all([lab.host("shared", { harnesses: [pi, omp], env }), lab.client("desktop")]);
    await vm.must("mkdir both; cp .pi/agent/* .omp/agent/* both");
    const ofPi = await vm.seed("pi", "app", "MARK_pi");
    const ofOmp = await vm.seed("omp", "app", "MARK_omp");
    const directory = vm.path("app");
    expect(await list(laptop, "shared")).toMatchObject({
      warnings: [],
      threads: [
        { id: ofOmp, harness: "omp", title: "MARK_omp", directory },
        { id: ofPi, harness: "pi", title: "MARK_pi", directory },
      ],
    });

    await laptop.must(["mooring", "rm", `shared:${ofOmp}`, "--yes"]);
    expect((await list(laptop, "shared")).threads).toMatchObject([{ id: ofPi }]);
  });

  test("a released client works beside runs, stores and trash of harnesses that it does not know", async (context) => {
    needs(context, "qwen");
    const names = ["qwen", "kilo", "omp"];
    const [vm, laptop, old] = await Promise.all([
      lab.host("vm1", { harnesses: [standIn, qwen, kilo, omp] }),
      lab.client("laptop"),
      releasedClient(lab, "old"),
    ]);
    const known = await vm.seed("claude", "app", "first");
    const newer = async () => (await list(laptop, "vm1")).threads.filter(({ id }) => id !== known);
    async function useReleased(): Promise<void> {
      expect(await list(old, "vm1")).toMatchObject({ warnings: [], threads: [{ id: known, state: "saved" }] });
      await old.must(`mooring resume vm1:${known} --detach; mooring rm vm1:${known} --stop --yes
        mooring trash restore vm1:${known}; mooring search first --host vm1; mooring usage vm1`);
    }

    for (const name of names) {
      await laptop.must(`mooring new ${name} --host vm1 --dir ${vm.path("app")} --prompt MARK_${name} --detach`);
    }
    await eventually(async () => {
      const begun = (await newer()).filter(({ title, state }) => title && state === "running");
      expect(begun.map(({ harness }) => harness).sort()).toEqual(names.toSorted());
    }, SLOW);
    const running = (await newer()).map(({ id, run }) => expect.objectContaining({ id, run, state: "running" }));
    await useReleased();
    expect(await newer()).toEqual(expect.arrayContaining(running));

    const refs = (await newer()).map(({ ref }) => ref);
    await laptop.must(["mooring", "rm", ...refs, "--stop", "--yes"]);
    await useReleased();
    const trashed = (await old.json<Listing>(["trash", "ls", "vm1"])).threads;
    expect(trashed.map(({ harness }) => harness).sort()).toEqual(names.toSorted());
    const [first = "", ...others] = refs;
    expect(await old.json(["trash", "restore", first])).toMatchObject({ error: { code: "not_found" } });

    await laptop.must(["mooring", "trash", "restore", first]);
    await old.must(["mooring", "trash", "purge", ...others, "--yes"]);
    expect(await newer()).toMatchObject([{ ref: first, state: "saved" }]);
    expect((await laptop.json<Listing>(["trash", "ls", "vm1"])).threads).toEqual([]);
  });
});
