import { beforeAll, expect, test } from "vitest";
import { ask, describeLab, type Host, type Machine } from "../../support/lab/index.js";
import { listed, refusal, STATE } from "../../support/runs.js";

describeLab("a real Claude Code thread whose directory is gone", (lab) => {
  let vm: Host;
  let laptop: Machine;

  beforeAll(async () => {
    [vm, laptop] = await Promise.all([lab.host("vm1"), lab.client("laptop")]);
  });

  /** Where the agent's shell is in a further turn. */
  async function runsIn(id: string, ...flags: string[]): Promise<string> {
    await laptop.must(["mooring", "send", `vm1:${id}`, ask.run("pwd >~/where"), "--unattended", "--wait", ...flags]);
    return vm.must("cat where; rm where");
  }

  test("resumes where `claude --worktree` was typed, once the worktree is removed", async () => {
    const cwd = await vm.prepare("repo");
    await vm.must("git init -q; git -c user.name=dev -c user.email=dev@example.com commit -qm a --allow-empty", {
      cwd,
    });
    const printed = await vm.must("claude --worktree side -p MARK_side --output-format json", { cwd });
    const id = JSON.parse(printed).session_id;
    expect(await listed(laptop, id)).toMatchObject({ directory: `${cwd}/.claude/worktrees/side` });
    await vm.must("git worktree remove --force --force .claude/worktrees/side", { cwd });
    expect(await runsIn(id)).toBe(cwd);
    expect(await listed(laptop, id)).toMatchObject({ directory: cwd });
  });

  test("needs --dir once, from any client, and a purge forgets it", async () => {
    const id = await vm.seed("claude", "old", "MARK_old");
    await vm.must("mv old new");
    expect(await refusal(laptop, ["send", `vm1:${id}`, "hello"])).toMatchObject({ code: "missing_directory" });
    expect(await runsIn(id, "--dir", "new")).toBe(vm.path("new"));
    await laptop.must("rm -r .cache/mooring");
    expect(await listed(laptop, id)).toMatchObject({ directory: vm.path("new") });
    expect(await runsIn(id)).toBe(vm.path("new"));
    await laptop.must(`mooring rm --yes vm1:${id} && mooring trash purge --yes vm1:${id}`);
    expect(await vm.must(`find ${STATE}/directories -name '${id}*'`)).toBe("");
  });
});
