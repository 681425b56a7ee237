import { beforeAll, expect, test } from "vitest";
import type { Thread } from "../../../src/core/thread.js";
import {
  describeLab,
  eventually,
  GUEST_CHECKOUT,
  type Host,
  installed,
  journal,
  type Machine,
  standIn,
} from "../../support/lab/index.js";
import { refusal, startOf } from "../../support/runs.js";
import { makeCheckout, WORKTREES } from "./support.js";

describeLab("worktrees", (lab) => {
  let laptop: Machine;
  let vm: Host;

  beforeAll(async () => {
    await installed("git-lfs");
    [laptop, vm] = await Promise.all([
      lab.client("laptop"),
      lab.host("vm1", { harnesses: [standIn], env: { FROM_PROFILE: "yes" } }),
    ]);
    await makeCheckout(vm, "app");
    await configure("");
  });

  const configure = (lines: string) =>
    laptop.write(".config/mooring/config.toml", `[hosts.vm1]\nharness = "claude"\n${lines}`);
  const start = (...args: string[]) => laptop.mooring(["new", "--detach", ...args]);

  test("an agent's life in one: set up, listed, guarded while it runs and while its work is unpulled, and removed", async () => {
    const setup = "cat .env; printf 'profile: %s' $FROM_PROFILE >&2; touch made";
    const terminal = laptop.terminal([
      "mooring",
      "new",
      "claude",
      "vm1:app",
      "--worktree",
      "fix",
      "--setup",
      setup,
      "-p",
      "hello",
    ]);
    await terminal.waitFor("READY");
    terminal.type("\x1c");
    expect(await terminal.exit()).toBe(0);
    expect(terminal.history()).toMatch(/fix begin at \w{7} of vm1:\/home\/dev\/app, with 1 ignored file/);
    expect(terminal.history()).toContain(`\n  KEY=1\n  profile: yes\nStarted claude in ${WORKTREES}/fix on vm1.`);
    await eventually(async () => (await journal(vm, "turn")).length > 0);

    const [thread]: [Thread] = (await laptop.json(["ls", "vm1"])).threads;
    expect(thread).toMatchObject({ worktree: "fix", branch: "fix", directory: `${WORKTREES}/fix` });
    expect((await laptop.json(["worktree", "ls"])).worktrees).toEqual([
      {
        host: "vm1",
        name: "fix",
        path: `${WORKTREES}/fix`,
        checkout: "/home/dev/app",
        branch: "fix",
        agents: 1,
        missing: false,
        createdAt: expect.any(String),
      },
    ]);
    expect(await refusal(laptop, ["new", "vm1:app", "--worktree", "fix", "--detach"])).toMatchObject({
      status: 3,
      code: "occupied",
    });
    expect(await refusal(laptop, ["worktree", "rm", "vm1:fix", "--force"])).toMatchObject({
      status: 3,
      code: "held",
      hint: `Stop it first: mooring stop ${thread.id}`,
    });

    await laptop.must(["mooring", "stop", thread.ref]);
    expect(await refusal(laptop, ["worktree", "rm", "fix"])).toMatchObject({
      status: 3,
      code: "would_lose_work",
      hint: expect.stringMatching(/mooring pull vm1:\w{8}\n.*mooring worktree rm vm1:fix --force/),
    });
    const deleted = await laptop.mooring(["rm", thread.ref, "--yes"]);
    expect(deleted.stderr).toContain("Its worktree is left.\n  remove it:  mooring worktree rm vm1:fix");
    const [ref] = /refs\/\S+/.exec(await laptop.must("mooring worktree rm vm1:fix --force")) ?? [];
    expect(
      await vm.must(`cd app; git diff --name-only main ${ref}; git branch; git status -s; ls -A ${WORKTREES}`),
    ).toBe("made\n* main");
  });

  test("a second agent in a checkout gets the hint, and ls shows the branch once it tells rows apart", async () => {
    await vm.must("mkdir app/sub");
    const first = await start("vm1:app", "-p", "one");
    expect(first.stderr).toMatch(/^Started claude in \/home\/dev\/app on vm1\.\n/);
    const second = await start("vm1:app/sub", "-p", "two");
    expect(second.stderr).toMatch(
      /shares vm1:\/home\/dev\/app\/sub with 1 other agent \(claude\)\.\n.*--worktree NAME/,
    );
    expect(await laptop.must("mooring ls vm1")).not.toContain("BRANCH");
    const third = await start("vm1:app", "-p", "three", "--worktree", "own");
    expect(third.stderr).not.toContain("shares");
    await eventually(async () => expect(await laptop.must("mooring ls vm1")).toMatch(/BRANCH.* own +\S+\/own +three/s));
  });

  test("a failed set-up or launch starts nothing, and the same command goes on in that worktree", async () => {
    await configure('setup = "echo tried >>tries; echo no such package; exit 7"');
    const before = (await journal(vm, "start")).length;
    const failed = await start("vm1:app", "--worktree", "again");
    expect(failed).toMatchObject({ status: 1, stderr: expect.stringMatching(/no such package\n.*status 7/) });
    expect((await start("codex", "vm1:app", "--worktree", "again", "--setup", "")).stderr).toContain(
      "The worktree stays",
    );
    expect(await journal(vm, "start")).toHaveLength(before);
    // A server that it leaves running holds its output open.
    const { thread } = await laptop.json([
      "new",
      "vm1:app",
      "--worktree",
      "again",
      "--detach",
      "--setup",
      "sleep 600 &",
    ]);
    expect((await startOf(vm, thread.run.id)).cwd).toBe(`${WORKTREES}/again`);
    expect(await vm.read(`${WORKTREES}/again/tries`)).toBe("tried\n");
    await configure("");
  });

  test("Ctrl-C ends the set-up command", async () => {
    const terminal = laptop.terminal([
      "mooring",
      "new",
      "vm1:app",
      "--worktree",
      "cut",
      "--setup",
      "echo go$((1+1)); sleep 601; :",
    ]);
    await terminal.waitFor("go2");
    terminal.type("\x03");
    expect(await terminal.exit()).not.toBe(0);
    await eventually(async () => expect(await vm.processes("sleep 601")).toEqual([]));
  });

  test("rm is refused for a writer that Mooring did not start, and where it cannot tell", async () => {
    const id = await vm.seed("claude", `${WORKTREES}/cut`, "by hand");
    const byHand = vm.terminal(["claude", "--resume", id], { cwd: `${WORKTREES}/cut` });
    await byHand.waitFor("READY");
    const remove = () => refusal(laptop, ["worktree", "rm", "vm1:cut", "--force"]);
    expect(await remove()).toMatchObject({ status: 3, code: "held", message: expect.stringContaining(id) });
    await byHand.submit("/exit");
    await byHand.exit();
    await vm.must("chmod 0 .claude/sessions");
    expect(await remove()).toMatchObject({ status: 5, code: "unknown_state" });
    await vm.must("chmod 700 .claude/sessions");
    expect(await laptop.json(["worktree", "rm", "vm1:cut"])).toMatchObject({ status: "removed", kept: [] });
  });

  test("with no directory, new names the host's clone of the repository that the user stands in", async () => {
    await laptop.must("git clone -q vm1:app copy");
    const { stderr } = await laptop.mooring(["new", "vm1:", "--detach"], { cwd: "copy" });
    expect(stderr).toContain("To start there, name it: vm1:/home/dev/app\nStarted claude in /home/dev on vm1.");
  });

  test("a worktree has the contents of LFS files, and a path under this machine's home names the host's", async () => {
    const desk = await lab.client("desk", { user: "ann", uid: 1500, home: "/home/ann" });
    await makeCheckout(vm, "art");
    await vm.must(
      "cd art; git lfs install --local; git lfs track '*.bin'; echo pixels >a.bin; git add -A; git commit -qm art",
    );
    await desk.must("mooring new claude vm1:/home/ann/art --worktree art --detach");
    expect(await vm.must(`cd ${WORKTREES}/art; cat a.bin; git status -s; git show @:a.bin | head -c7`)).toBe(
      "pixels\nversion",
    );
  });

  test("the library starts one too, here on the machine itself", async () => {
    const program = `import { createMooring } from "${GUEST_CHECKOUT}/dist/index.js";
      const mooring = createMooring({ onNotice: console.log });
      const { thread } = await mooring.start("claude", { worktree: "lib", setup: "echo ready" });
      console.log(thread.host, thread.worktree);
      mooring.close();`;
    const printed = await vm.must(["node", "--input-type=module", "-e", program], { cwd: "app" });
    expect(printed).toMatch(/\n {2}ready\nlocal lib$/);
  });

  test.each([
    [["vm1:app", "--worktree", "../x"], "cannot name a worktree"],
    [["nobody", "vm1:app", "--worktree", "x"], "nobody"],
    [["vm1:", "--worktree", "x"], "needs a git repository"],
    [["vm1:app", "--worktree", "x", "--sandbox", "box"], "takes no worktree"],
  ])("new %j is bad usage, and makes nothing", async (args, words) => {
    expect(await start(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
    expect(await vm.exists(`${WORKTREES}/x`)).toBe(false);
  });
});
