import { beforeAll, expect, test } from "vitest";
import { describeLab, type Host, type Machine } from "../../support/lab/index.js";
import { listed, refusal } from "../../support/runs.js";
import { askClaudeSdk, NAME, PROJECT, withCodex } from "../reading/written-stores.js";

describeLab("moving real threads to a host with another home", (lab) => {
  let laptop: Machine;
  let vm1: Host;
  let vm2: Host;
  let directory: string;

  beforeAll(async () => {
    const other = { user: "ann", uid: 1001, home: "/srv/people/ann" };
    [laptop, vm1, vm2] = await Promise.all([lab.client("laptop"), lab.host("vm1"), lab.host("vm2", other)]);
    await laptop.must("mooring host add vm1 vm2");
    directory = await vm2.prepare(PROJECT);
  });

  /** The marks that the model on vm2 receives when the thread is resumed there and prompted. */
  async function resumeWith(id: string, shown: string, mark: string): Promise<string[]> {
    const terminal = laptop.terminal(["mooring", "resume", id]);
    await terminal.waitFor(shown);
    await terminal.submit(mark);
    const { marks } = await vm2.mock.waitForRequest(mark);
    await terminal.waitFor(`${mark}]`);
    await laptop.must(["mooring", "stop", id]);
    await terminal.exit();
    return marks;
  }

  test("a Claude thread resumes there with its history and its name", async () => {
    const id = await vm1.seed("claude", PROJECT, "MARK_one");
    await askClaudeSdk(vm1, `sdk.renameSession("${id}", ${JSON.stringify(NAME)})`);
    const { ref } = await listed(laptop, id);

    const moved = await laptop.json(["move", id, "vm2"]);
    expect(moved).toMatchObject({ status: "moved", from: ref, thread: { host: "vm2", id, title: NAME, directory } });
    expect(await refusal(laptop, ["resume", ref, "--detach"])).toMatchObject({ status: 4, code: "moved" });
    expect(await askClaudeSdk(vm1, "sdk.listSessions()")).toEqual([]);
    expect(await askClaudeSdk(vm2, "sdk.listSessions()")).toMatchObject([{ sessionId: id, customTitle: NAME }]);
    expect(await resumeWith(id, "SEEN[MARK_one]", "MARK_claude")).toEqual(["MARK_one", "MARK_claude"]);
  });

  test("a Codex fork takes the history that it reads, to a host where Codex has never run", async () => {
    const base = await vm1.seed("codex", PROJECT, "MARK_base");
    const forked = await vm1.must(["codex", "exec", "--json", "--skip-git-repo-check", "fork", base, "MARK_fork"], {
      cwd: PROJECT,
    });
    const id = JSON.parse(forked.split("\n")[0] ?? "").thread_id;
    await withCodex(vm1, ({ call }) => call("thread/name/set", { threadId: id, name: NAME }));
    expect(await refusal(laptop, ["move", base, "vm2"])).toMatchObject({ status: 3, code: "has_dependants" });

    const moved = await laptop.json(["move", id, "vm2"]);
    expect(moved).toMatchObject({
      status: "moved",
      thread: { host: "vm2", id, title: NAME, directory, state: "saved" },
    });
    expect(await listed(laptop, id)).toBeUndefined();
    expect(await listed(laptop, base)).toMatchObject({ state: "saved" });
    const { thread } = await withCodex(vm2, ({ call }) => call("thread/read", { threadId: id }));
    expect(thread.name).toBe(NAME);
    expect(await resumeWith(id, "MARK_fork]", "MARK_codex")).toEqual(["MARK_base", "MARK_fork", "MARK_codex"]);
  });
});
