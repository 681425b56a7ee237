import { beforeAll, expect, test } from "vitest";
import { older } from "../../support/lab/harnesses/older.js";
import {
  ask,
  describeBothSystems,
  describeLab,
  eventually,
  type Host,
  type Lab,
  type LabHarness,
  type Machine,
} from "../../support/lab/index.js";
import { listed } from "../../support/runs.js";
import { replySaved } from "../harnesses/table.js";

describeBothSystems("the main job, with the real harnesses", (lab) => mainJob(lab));
describeLab("the main job, with harnesses that are three months older", (lab) => mainJob(lab, older));

function mainJob(lab: Lab, harnesses?: LabHarness[]) {
  let laptop: Machine;
  let desktop: Machine;
  let vm: Host;

  beforeAll(async () => {
    [laptop, desktop, vm] = await Promise.all([
      lab.client("laptop"),
      lab.client("desktop"),
      lab.host("vm1", { harnesses }),
    ]);
    for (const client of [laptop, desktop]) await client.must("mooring host add vm1");
  });

  test.each(["claude", "codex"])(
    "%s: list, resume, lose the client, take over, delete, restore, resume",
    async (harness) => {
      const directory = await vm.prepare(`it's a "prøj" 日本 ${harness}`);
      const id = await vm.seed(harness, directory, "MARK_one");
      const thread = await listed(laptop, id);
      expect(thread).toMatchObject({ host: "vm1", harness, directory, state: "saved", run: null });

      const first = laptop.terminal(["mooring", "resume", thread.ref]);
      await first.waitFor("SEEN[MARK_one]");
      await first.submit(`${ask.hold(harness)} MARK_${harness}`);
      expect((await vm.mock.waitForRequest(`MARK_${harness}`)).marks).toEqual(["MARK_one", `MARK_${harness}`]);
      await eventually(async () => expect((await listed(laptop, id)).activity).toBe("working"));
      first.signal("SIGKILL");
      await first.exit();
      vm.mock.release(harness);
      await eventually(async () =>
        expect(await listed(desktop, id)).toMatchObject({ activity: "idle", run: { controller: null } }),
      );

      const again = laptop.terminal(["mooring", "resume", id]);
      await again.waitFor(`SEEN[MARK_one,MARK_${harness}]`);
      const second = desktop.terminal(["mooring", "takeover", id]);
      expect(await again.exit()).toBe(3);
      await again.waitFor(/taken\s+over\s+by\s+\w+@desktop/);
      await second.waitFor(`SEEN[MARK_one,MARK_${harness}]`);
      await second.submit("MARK_three");
      await second.waitFor(`SEEN[MARK_one,MARK_${harness},MARK_three]`);
      await replySaved(desktop, id, `SEEN[MARK_one,MARK_${harness},MARK_three]`);

      expect(await laptop.mooring(["rm", id, "--yes"])).toMatchObject({
        status: 3,
        stderr: expect.stringContaining("@desktop"),
      });
      expect(await laptop.mooring(["rm", id, "--yes", "--stop"])).toMatchObject({ status: 0 });
      expect(await second.exit()).toBe(0);
      expect(await listed(desktop, id)).toBeUndefined();

      await desktop.must(["mooring", "trash", "restore", id]);
      const last = desktop.terminal(["mooring", "resume", id]);
      await last.waitFor(`SEEN[MARK_one,MARK_${harness},MARK_three]`);
      await last.submit(`MARK_last${harness}`);
      const request = await vm.mock.waitForRequest(`MARK_last${harness}`);
      expect(request.marks).toEqual(["MARK_one", `MARK_${harness}`, "MARK_three", `MARK_last${harness}`]);
      last.type("\x1c");
      expect(await last.exit()).toBe(0);
      await laptop.must(["mooring", "stop", id]);

      const actions = (await laptop.json(["log", id])).events.map(({ action }) => action);
      expect(actions.filter((action) => /start|takeover|stop|delete|restore/.test(action))).toEqual([
        "start",
        "takeover",
        "stop",
        "delete",
        "restore",
        "start",
        "stop",
      ]);
    },
  );

  // The rest is about what each version of a harness takes as arguments.
  if (lab.system === "mac") return;

  test.each(["claude", "codex"])(
    "%s: new starts a thread with a prompt, and the run's ref stays valid",
    async (harness) => {
      const directory = await vm.prepare(`new-${harness}`);
      const args = [
        "new",
        harness,
        "--host",
        "vm1",
        "--dir",
        directory,
        "--prompt",
        `--MARK_new${harness}`,
        "--detach",
      ];
      const { status, thread } = await laptop.json(args);
      expect(status).toBe("started");
      await vm.mock.waitForRequest(`MARK_new${harness}`);
      await eventually(async () =>
        expect((await laptop.json(["resume", thread.ref, "--detach"])).thread.title).toBeTruthy(),
      );
      const { thread: stopped } = await laptop.json(["stop", `vm1:${thread.run.id}`]);
      expect(await listed(laptop, stopped.id)).toMatchObject({ harness, directory, state: "saved" });
    },
  );

  test("a prompt that is the name of one of Claude's commands goes to the model", async () => {
    await vm.prepare("words");
    const ref = await laptop.must("mooring new claude --host vm1 --dir words --prompt doctor --detach");
    await replySaved(laptop, ref, "SEEN[]");
    await laptop.must(["mooring", "stop", ref]);
    expect(await laptop.must(["mooring", "send", ref, "agents", "--wait"])).toBe("SEEN[]");
    const { entries } = await laptop.json(["show", ref]);
    const prompts = entries.filter(({ kind }: { kind: string }) => kind === "prompt");
    expect(prompts.map(({ text }: { text: string }) => text.trim())).toEqual(["doctor", "agents"]);
  });
}
