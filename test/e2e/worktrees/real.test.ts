import { expect, test } from "vitest";
import { ask, describeLab, eventually } from "../../support/lab/index.js";
import { makeCheckout } from "./support.js";

describeLab("two real agents on one checkout", (lab) => {
  test("edit the same file at once in two worktrees; each diff has only its own edit, both are pulled, and the checkout is unchanged", async () => {
    const [laptop, vm] = await Promise.all([lab.client("laptop"), lab.host("vm1")]);
    await makeCheckout(vm, "app");
    // Only the checkout is trusted, as it would be for someone who has worked in it.
    await vm.prepare("app");
    await laptop.must("git clone -q vm1:app app");
    const snapshot =
      "cd app; git --no-optional-locks status -sb --ignored; git rev-parse HEAD; cksum .git/index .env notes.txt";
    const before = await vm.must(snapshot);

    const agents = await Promise.all(
      ["claude", "codex"].map(async (harness) => {
        // Neither command ends before both have edited, so the two turns overlap.
        const meet = `touch ~/${harness}.edited; until [ -e ~/claude.edited -a -e ~/codex.edited ]; do sleep 0.1; done`;
        const prompt = ask.run(`sed -i '1s/.*/by ${harness}/' notes.txt; ${meet}`);
        const { thread } = await laptop.json([
          "new",
          harness,
          "vm1:app",
          "--worktree",
          harness,
          "--unattended",
          "--detach",
          "-p",
          prompt,
        ]);
        expect(thread).toMatchObject({ harness, worktree: harness });
        return { harness, ref: thread.ref };
      }),
    );
    await eventually(() => vm.must("ls claude.edited codex.edited"), { timeoutMs: 120_000 });

    for (const { harness, ref } of agents) {
      const diff = await laptop.must(["mooring", "diff", ref]);
      expect(diff.match(/^[-+].*/gm)).toEqual(["--- a/notes.txt", "+++ b/notes.txt", "-1", `+by ${harness}`]);
      const { branch } = await laptop.json(["pull", ref], { cwd: "app" });
      expect(
        await laptop.must(`cd app; git diff --name-only main ${branch}; git show ${branch}:notes.txt | head -2`),
      ).toBe(`notes.txt\nby ${harness}\n2`);
    }
    expect(await vm.must(snapshot)).toBe(before);

    for (const { harness, ref } of agents) {
      await laptop.must(["mooring", "stop", ref]);
      expect(await laptop.json(["worktree", "rm", `vm1:${harness}`])).toMatchObject({ status: "removed", kept: [] });
    }
  });
});
