import { beforeAll, expect, test } from "vitest";
import { makeCheckout } from "../../support/lab/checkout.js";
import { describeLab, type Host, type Machine, standIn } from "../../support/lab/index.js";
import { refusal } from "../../support/runs.js";
import { copies, fingerprint, makeRichCheckout, save, useLfs } from "./support.js";

const WORKTREES = ".local/share/mooring/worktrees";

describeLab("work that goes to a host", (lab) => {
  let laptop: Machine;
  let vm1: Host;
  let vm2: Host;

  beforeAll(async () => {
    [laptop, vm1, vm2] = await Promise.all([
      lab.client("laptop"),
      lab.host("vm1", { harnesses: [standIn] }),
      // It has no LFS, and its git would make SHA-256 repositories.
      lab.host("vm2", { harnesses: [standIn], env: { GIT_DEFAULT_HASH: "sha256" } }),
    ]);
    await Promise.all([laptop, vm1].map(useLfs));
  });

  /** Starts an agent, and gives its directory and what was said. */
  async function start(cwd: string, place: string, ...flags: string[]) {
    const args = ["new", "claude", place, "--from", ".", "--detach", "--json", ...flags];
    const { status, stdout, stderr } = await laptop.mooring(args, { cwd });
    expect(status, stdout + stderr).toBe(0);
    return { directory: JSON.parse(stdout).thread.directory, stderr };
  }

  test("new --from makes a clone where the host has none, whatever its default hash, and later a worktree of it", async () => {
    const cwd = await makeCheckout(laptop, "code/my app");
    await laptop.must("echo edited >>notes.txt; echo new >'é new.txt'; echo no >debug.log", { cwd });
    const untouched = await fingerprint(laptop, cwd);
    const look = "git log --format=%s; git -c core.quotePath=false status -s; ls";
    const copy = 'First commit\n M notes.txt\n?? "é new.txt"\nnotes.txt\né new.txt';

    const first = await start(cwd, "vm2:", "--setup", "cp notes.txt ~/set-up");
    expect(first.directory).toBe(vm2.path("code/my app"));
    expect(await vm2.must(look, { cwd: first.directory })).toBe(copy);
    expect(await vm2.read("set-up")).toBe("first\nedited\n");

    const second = await start(cwd, "vm2:");
    expect(second.directory).toMatch(new RegExp(`${WORKTREES}/my-app-\\w{4}$`));
    expect(await vm2.must(look, { cwd: second.directory })).toBe(copy);
    expect(await fingerprint(laptop, cwd)).toBe(untouched);
  });

  test("only missing commits travel to the host's clone, which is found under another name and may be ahead", async () => {
    await makeCheckout(vm1, "deep/down/theirs");
    await vm1.must("seq 50000 >big; git add big; git commit -qm Big", { cwd: "deep/down/theirs" });
    await laptop.must(`git clone -q vm1:deep/down/theirs mine; cd mine; git remote remove origin
      echo mine >mine; git add mine; git commit -qm Mine; echo wip >wip`);
    const cwd = vm1.path("deep/down/theirs");
    await vm1.must("git commit -qm Ahead --allow-empty; echo theirs >>notes.txt", { cwd });

    const { directory } = await start("mine", "vm1:", "--worktree", "fix");
    expect(await vm1.must("git log --format=%s; git status -sb", { cwd: directory })).toBe(
      "Mine\nBig\nFirst commit\n## fix\n?? wip",
    );
    // A commit, two trees and two files.
    expect(await vm1.must("git count-objects -v | grep in-pack", { cwd })).toBe("in-pack: 5");
    expect(await vm1.must("git status -sb; git log -1 --format=%s fix", { cwd })).toBe("## main\n M notes.txt\nMine");
  });

  test.each([
    [["vm1:", "--from", "mine", "--worktree", "fix"], "occupied", "already has a worktree fix"],
    [["vm1:deep/down/theirs", "--from", "code/my app"], "occupied", "a clone of another repository"],
    [["vm1:deep", "--from", "mine"], "occupied", "no git checkout"],
    [["vm1:", "--from", "vm1:deep"], "bad_usage", "not in a git repository"],
  ])("new %j is refused", async (args, code, message) => {
    const refused = await refusal(laptop, ["new", "claude", ...args, "--detach"]);
    expect(refused).toMatchObject({ code, message: expect.stringContaining(message) });
  });

  test("a URL is cloned on the host, and fetched into that clone the next time", async () => {
    const from = async () => {
      const args = ["new", "claude", "vm1:", "--from", `file://${vm1.path("deep/down/theirs")}`, "--detach"];
      const cwd = (await laptop.json(args)).thread.directory;
      return [cwd, await vm1.must("git log -1 --format=%s", { cwd })];
    };
    expect(await from()).toEqual([vm1.path("theirs"), "Ahead"]);
    await vm1.must("git commit -qm Later --allow-empty", { cwd: "deep/down/theirs" });
    expect(await from()).toEqual([expect.stringContaining(`${WORKTREES}/theirs-`), "Later"]);
  });

  test("a SHA-256 checkout stays one on a host whose default is SHA-1, and a second time finds its clone", async () => {
    await laptop.must("git init -q --object-format=sha256 newer; cd newer; git commit -qm A --allow-empty; echo a >a");
    const { directory: cwd } = await start("newer", "vm1:", "--worktree", "newer");
    expect(await vm1.must("git rev-parse HEAD; cat a", { cwd })).toBe(
      await laptop.must("git rev-parse HEAD; cat a", { cwd: "newer" }),
    );
    expect((await start("newer", "vm1:")).directory).toContain(`${WORKTREES}/newer-`);
  });

  test("LFS content travels with --from, committed or not, and a warning names each part that does not", async () => {
    await makeRichCheckout(laptop, "rich");
    const { directory: cwd, stderr } = await start(
      "rich",
      "vm1:",
      "--worktree",
      "rich",
      "--setup",
      "cp kept.bin ~/set-up",
    );
    expect(await vm1.must("cat kept.bin 'é new.bin' ~/set-up ~/rich/kept.bin; git status -sz", { cwd })).toBe(
      "kept\nnew\nkept\nkept\n?? é new.bin\0",
    );
    expect(stderr).toContain("1 file of Git LFS is only a pointer: lost.bin.\n  Run there: git lfs pull.");
    expect(stderr).toContain("1 submodule is empty: lib.\n  Run there: git submodule update --init --recursive");
    expect(stderr).toContain("Changes or commits that no remote has stay behind in the submodule lib.");
    expect(stderr.match(/warning/g)).toHaveLength(3);
  });

  test("--with-work leaves pointers and a warning where LFS is not set up, and brings the content where it is", async () => {
    await makeRichCheckout(vm1, "media");
    const move = async (folder: string) => {
      const { id } = await save(vm1, "media");
      const { status, stderr } = await laptop.mooring(["move", `vm1:${id}`, "vm2", "--with-work", "--dir", folder]);
      expect(status, stderr).toBe(0);
      expect(stderr).toContain(`In vm2:${vm2.path(folder)}, 1 submodule is empty: lib.`);
      return stderr;
    };
    expect(await move("bare")).toContain("only pointers: kept.bin, lost.bin, é new.bin.\n  Install git-lfs there");
    await useLfs(vm2);
    expect(await move("full")).toContain("only a pointer: lost.bin.");
    expect(await vm2.must("cat kept.bin 'é new.bin'; git status -sz", { cwd: "full" })).toBe(
      "kept\nnew\n?? é new.bin\0",
    );
  });

  test("a move without --with-work says what stays behind, and nothing of a checkout that is pushed", async () => {
    await vm1.must("git clone -q deep/down/theirs dirty");
    await vm2.prepare("dirty");
    const move = async () => laptop.mooring(["move", `vm1:${(await save(vm1, "dirty")).id}`, "vm2"]);
    expect(await move()).toMatchObject({ status: 0, stderr: expect.not.stringContaining("behind") });
    await vm1.must("git commit -qm Unpushed --allow-empty; echo more >>notes.txt; echo new >new", { cwd: "dirty" });
    expect((await move()).stderr).toContain(
      `2 uncommitted changes and 1 unpushed commit stay behind in vm1:${vm1.path("dirty")}; --with-work`,
    );
  });

  test("with no remote, only the commits that the destination lacks count as staying behind", async () => {
    await vm1.must("git init -q alone; git -C alone commit -qm First --allow-empty");
    const { id } = await save(vm1, "alone");
    const { thread } = await laptop.json(["move", `vm1:${id}`, "vm2", "--with-work"]);
    await vm2.must("git -C alone commit -qm Second --allow-empty");
    expect((await laptop.json(["move", thread.ref, "vm1"])).remains).toEqual([
      expect.stringMatching(/^1 unpushed commit stays behind in vm2:/),
    ]);
  });

  test("a shallow checkout whose history the host's clone lacks is refused with the cure, which works", async () => {
    await makeCheckout(laptop, "full");
    await laptop.must(`cd full; git bundle create -q ../old.bundle main; ssh vm1 "cat >old.bundle" <../old.bundle
      for n in 2 3; do git commit -qm $n --allow-empty; done; cd; git clone -q --depth 1 file://$PWD/full shallow`);
    await vm1.must(`git clone -qb main old.bundle old; git -C old remote set-url origin ${laptop.path("full")}`);
    const refused = await refusal(laptop, ["new", "claude", "vm1:", "--from", "shallow", "--detach"]);
    expect(refused).toMatchObject({ status: 1, hint: expect.stringContaining("git fetch --unshallow") });
    await laptop.must("git -C shallow fetch -q --unshallow");
    const { directory: cwd } = await start("shallow", "vm1:");
    expect(await vm1.must("git log --format=%s; git fsck --no-dangling", { cwd })).toBe("3\n2\nFirst commit");
  });

  test("move --worktree refuses a taken name, a sandbox and a move without work, and the thread stays", async () => {
    const { id, text } = await save(vm1, "dirty");
    await vm2.must("git init -q dirty; git -C dirty remote add origin /home/dev/deep/down/theirs");
    await vm2.must("git -C dirty commit -qm Other --allow-empty; git -C dirty branch taken");
    const move = (...flags: string[]) => refusal(laptop, ["move", `vm1:${id}`, "vm2", "--worktree", "taken", ...flags]);
    expect(await move()).toMatchObject({ status: 2, hint: "Add --with-work." });
    expect(await move("--with-work", "--sandbox", "box")).toMatchObject({ status: 2, hint: "Leave out --worktree." });
    expect(await move("--with-work")).toMatchObject({ status: 3, message: expect.stringContaining("a branch taken") });
    expect(await copies(vm1, id)).toEqual([text]);
  });
});
