import { beforeAll, expect, test } from "vitest";
import { makeCheckout } from "../../support/lab/checkout.js";
import { ask, describeLab, type Host } from "../../support/lab/index.js";

describeLab("a real Claude Code thread that moves with its work", (lab) => {
  let laptop: Host;
  let vm: Host;

  beforeAll(async () => {
    [laptop, vm] = await Promise.all([lab.host("laptop"), lab.host("vm1")]);
    await laptop.must("ssh-keygen -qt ed25519 -N '' -f .ssh/id_ed25519");
    await laptop.write(".ssh/known_hosts", `vm1 ${vm.hostKey}\n`);
    await vm.write(".ssh/authorized_keys", await laptop.read(".ssh/id_ed25519.pub"), { append: true });
  });

  const send = (thread: string, prompt: string) =>
    laptop.must(["mooring", "send", thread, prompt, "--unattended", "--wait"]);

  test("goes from a laptop to a VM and back, and ends as a branch of the laptop's own repository", async () => {
    const cwd = await makeCheckout(laptop, "projects/app");
    const id = await laptop.seed("claude", cwd, "MARK_laptop");
    await laptop.must("echo laptop >>notes.txt; echo draft >draft.txt", { cwd });

    const there = await laptop.json(["move", `local:${id}`, "vm1", "--with-work"]);
    expect(there).toMatchObject({ status: "moved", thread: { directory: vm.path("projects/app") } });
    const work = "git add draft.txt && git commit -qm 'Add the draft' && echo vm >>notes.txt && echo more >more.txt";
    await send(`vm1:${id}`, `MARK_vm ${ask.run(work)}`);

    const { thread } = await laptop.json(["move", `vm1:${id}`, "local", "--with-work", "--worktree", "back", "--stop"]);
    const look = "git log --format=%s; git status -sb; cat notes.txt; git rev-parse --git-common-dir";
    await send(thread.ref, `MARK_back ${ask.run(`(${look}) >~/seen`)}`);
    expect(await laptop.read("seen")).toBe(
      `Add the draft\nFirst commit\n## back\n M notes.txt\n?? more.txt\nfirst\nlaptop\nvm\n${cwd}/.git\n`,
    );
    expect((await laptop.mock.waitForRequest("MARK_back")).marks).toEqual(["MARK_laptop", "MARK_vm", "MARK_back"]);
    expect(await laptop.must("git log --format=%s back; git status -sb; cat notes.txt; ls ..", { cwd })).toBe(
      "Add the draft\nFirst commit\n## main\n M notes.txt\n?? draft.txt\nfirst\nlaptop\napp",
    );
  });

  // Claude goes back to the path of its worktree if that exists, and refuses to find a clone there.
  test.each([
    { name: "site", flags: [], folder: "site" },
    { name: "shop", flags: ["--dir", "shop/.claude/worktrees/side"], folder: "shop/.claude/worktrees/side" },
  ])("of `claude --worktree` takes a further prompt in $folder", async ({ name, flags, folder }) => {
    const cwd = await laptop.prepare(await makeCheckout(laptop, name));
    const printed = await laptop.must("claude --worktree side -p MARK_side --output-format json", { cwd });
    await laptop.write(`${cwd}/.claude/worktrees/side/wip.txt`, "wip\n");

    const id = JSON.parse(printed).session_id;
    const { thread } = await laptop.json(["move", `local:${id}`, "vm1", "--with-work", ...flags]);
    await send(thread.ref, `MARK_${name} ${ask.run("(pwd; git branch --show-current; cat wip.txt) >~/seen")}`);
    expect(await vm.read("seen")).toBe(`${vm.path(folder)}\nworktree-side\nwip\n`);
    expect((await vm.mock.waitForRequest(`MARK_${name}`)).marks).toEqual(["MARK_side", `MARK_${name}`]);
  });
});
