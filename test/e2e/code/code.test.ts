import { beforeAll, expect, test } from "vitest";
import { makeCheckout } from "../../support/lab/checkout.js";
import { describeLab, eventually, type Host, installed, type Machine, standIn } from "../../support/lab/index.js";

describeLab("the code of an agent on a host", (lab) => {
  let vm: Host;
  let laptop: Machine;
  /** The laptop's clone of the host's `app`. */
  let cwd: string;
  /** A live agent in the worktree `fix`. */
  let agent: string;
  let worktree: string;
  /** A saved thread in a folder of `app` itself. */
  let plain: string;

  const startIn = async (name: string) =>
    JSON.parse(await laptop.must(`mooring new claude vm1:app --worktree ${name} -p MARK_${name} --detach --json`))
      .thread;
  const inWorktree = (script: string) => vm.must(script, { cwd: worktree });
  const here = (script: string) => laptop.must(script, { cwd });
  const added = (diff: string) => diff.match(/^\+.*/gm);
  const FILES = "find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum";
  const FILES_AND_INDEX = `${FILES}; sha256sum $(git rev-parse --git-path index); git rev-parse HEAD`;
  const at = (year: number) => `GIT_COMMITTER_DATE='${year}-01-01 12:00 +0000'`;

  beforeAll(async () => {
    await installed("git-lfs");
    [vm, laptop] = await Promise.all([lab.host("vm1", { harnesses: [standIn] }), lab.client("laptop")]);
    const identity = "git config --global user.name dev; git config --global user.email dev@example.com";
    await Promise.all([vm, laptop].map((machine) => machine.must(`${identity}; git lfs install --skip-repo`)));
    await makeCheckout(vm, "app");
    await laptop.must("git clone -q vm1:app; mooring host add vm1");
    cwd = laptop.path("app");
    const thread = await startIn("fix");
    [agent, worktree] = [thread.ref, thread.directory];
  });

  test("diff and pull take commits, staged and untracked files from a live agent, and touch nothing on either side", async () => {
    await inWorktree(`echo one >one; git add one; git commit -qm 'Add one'; echo staged >>notes.txt; git add notes.txt
      printf 'two\\033[2J\\n' >'-é two'; echo no >debug.log; touch $(git rev-parse --git-path index.lock)`);
    await vm.must("git -C app branch mine $(git -C app commit-tree -m Mine HEAD:)");
    const before = [await inWorktree(FILES_AND_INDEX), await here(FILES_AND_INDEX)];

    const { thread, diff } = await laptop.json(["diff", agent]);
    expect(thread).toMatchObject({ state: "running", worktree: "fix" });
    expect(added(diff)?.filter((line) => !line.startsWith("+++"))).toEqual(["+two\x1b[2J", "+staged", "+one"]);
    await here("mkdir below");
    const pulled = await laptop.json(["pull", agent], { cwd: `${cwd}/below` });
    await here("rmdir below");
    expect(pulled).toMatchObject({ branch: "mooring/fix", changed: true, uncommitted: true, others: [], left: [] });
    expect(await here("git log --format=%s mooring/fix; git show mooring/fix:notes.txt")).toBe(
      "Uncommitted changes in the worktree vm1:fix\nAdd one\nFirst commit\nfirst\nstaged",
    );
    expect(await laptop.json(["pull", agent], { cwd })).toMatchObject({ commit: pulled.commit, changed: false });
    expect([await inWorktree(FILES_AND_INDEX), await here(FILES_AND_INDEX)]).toEqual(before);
    await inWorktree("rm $(git rev-parse --git-path index.lock)");
  });

  test("on a terminal, diff goes through the pager, in Mooring's colours and with none of the agent's escapes", async () => {
    const env = { PAGER: "sed 's/^/paged /'" };
    const terminal = laptop.terminal(["mooring", "diff", agent], { env });
    expect(await terminal.exit()).toBe(0);
    expect(terminal.raw()).toContain("paged \x1b[32m+two\x1b[0m");
    expect(terminal.raw()).not.toContain("\x1b[2J");
    expect(await laptop.must(["mooring", "diff", agent, "--stat"], { env })).toMatch(
      /^ one +\| 1 \+\n 3 files changed/m,
    );
  });

  test("push adds a branch and nothing else, replaces only its own, and keeps another repository's history out", async () => {
    // With a relative hooksPath, such as husky's, the files would choose the command.
    await inWorktree(`mkdir hooks; printf '#!/bin/sh\\ntouch ran\\n' >hooks/reference-transaction; chmod +x hooks/*
      git config core.hooksPath hooks`);
    const before = await inWorktree(FILES_AND_INDEX);
    await here("echo mine >mine; git add mine; git commit -qm 'Add mine'");
    const pushed = await laptop.json(["push", agent], { cwd });
    expect(pushed).toMatchObject({ branch: "pushed/main", commit: await here("git rev-parse HEAD"), changed: true });
    expect(await laptop.json(["push", agent], { cwd })).toMatchObject({ changed: false });
    await here("git commit -q --amend -m Amended; echo more >>mine");
    expect((await laptop.mooring(["push", agent], { cwd })).stderr).toContain("only commits are pushed");
    expect(await inWorktree("git log --format=%s pushed/main; git show pushed/main:mine")).toBe(
      "Amended\nFirst commit\nmine",
    );

    const refusal = async (branch: string, from = cwd) =>
      (await laptop.json(["push", agent, `--branch=${branch}`], { cwd: from })).error;
    expect((await refusal("fix")).message).toContain("is checked out");
    expect((await refusal("mine")).code).toBe("would_lose_work");
    expect((await refusal("a..b")).code).toBe("bad_usage");
    await laptop.must("git init -q secret; git -C secret commit -qm Secret --allow-empty");
    expect((await refusal("secret", "secret")).message).toContain("no commit in common");
    expect(await inWorktree(FILES_AND_INDEX)).toBe(before);
    await Promise.all([here("git checkout -q mine"), inWorktree("git config --unset core.hooksPath; rm -r hooks")]);
  });

  test("LFS contents travel both ways, also that of an uncommitted file, and a pull without git-lfs says what stays", async () => {
    await inWorktree("git lfs track '*.bin'; echo old >a.bin; git add .; git commit -qm Large; echo new >a.bin");
    await laptop.write("bare/git-lfs", "#!/bin/sh\nexit 127\n", { mode: 0o755 });
    const env = { PATH: `${laptop.path("bare")}:${laptop.env.PATH}` };
    expect((await laptop.mooring(["pull", agent], { cwd, env })).stderr).toContain("content of 2 LFS files stays in");
    const record = () => vm.read(".local/state/mooring/worktrees/fix.json");
    expect(await record()).not.toContain(await inWorktree("git rev-parse HEAD"));

    expect(await laptop.mooring(["pull", agent], { cwd })).toMatchObject({ status: 0, stderr: "" });
    expect(await record()).toContain(await inWorktree("git rev-parse HEAD"));
    await here("git remote remove origin");
    expect(await here("git switch -qd mooring/fix^; cat a.bin; git switch -qd mooring/fix; cat a.bin")).toBe(
      "old\nnew",
    );

    await here("echo back >b.bin; git add b.bin; git commit -qm Back");
    await laptop.must(["mooring", "push", agent], { cwd });
    expect(await inWorktree("git cat-file --filters pushed/detached:b.bin")).toBe("back");
    await here("git switch -q main");
  });

  test("a pull lets worktree rm go ahead, and a later worktree of that name does not replace its branch", async () => {
    const first = await startIn("once");
    await vm.must("echo first >result; git worktree add -q --detach try.log; echo tried >try.log/tried", {
      cwd: first.directory,
    });
    await laptop.must(`mooring wait ${first.ref}; mooring stop ${first.ref}`);
    expect((await laptop.json(["worktree", "rm", "vm1:once"])).error.code).toBe("would_lose_work");
    await laptop.must(["mooring", "pull", first.ref], { cwd });
    expect(await here("git show mooring/once+worktree-try-log:tried")).toBe("tried");
    await laptop.must("mooring worktree rm vm1:once");
    expect((await laptop.json(["diff", first.ref])).error.code).toBe("missing_directory");

    expect((await laptop.json(["pull", (await startIn("once")).ref], { cwd })).error.code).toBe("would_lose_work");
    expect(await here("git show mooring/once:result")).toBe("first");
  });

  test("in any other checkout, the work began where HEAD was when the thread did", async () => {
    await vm.must(`cd app; mkdir 'my src'; echo before >before; git add before; git commit -qm Before`);
    plain = `vm1:${await vm.seed("claude", "app/my src", "MARK_plain")}`;
    await vm.must(`cd app; echo after >after; git add after; ${at(2090)} git commit -qm After; echo wip >wip`);
    expect(added(await laptop.must(["mooring", "diff", plain]))).toEqual([
      "+++ b/after",
      "+after",
      "+++ b/wip",
      "+wip",
    ]);
    const { branch, others } = await laptop.json(["pull", plain], { cwd });
    expect([branch, others]).toEqual([`mooring/${plain.slice(4, 12)}`, []]);
    expect(await here(`git log -3 --format=%s ${branch}`)).toBe(
      `Uncommitted changes in vm1:${vm.path("app")}\nAfter\nBefore`,
    );
  });

  test("a SHA-256 checkout is pulled into one of its kind, and the other kind is named", async () => {
    const init = "git init -q --object-format=sha256 newer";
    await Promise.all([vm.must(init), laptop.must(init)]);
    const thread = `vm1:${await vm.seed("claude", "newer", "MARK_newer")}`;
    await vm.must(`cd newer; echo a >a; git add a; ${at(2090)} git commit -qm A; echo b >b`);
    expect((await laptop.json(["pull", thread], { cwd })).error.message).toMatch(
      /SHA-256 repository, and .* a SHA-1 one/,
    );
    const { commit } = await laptop.json(["pull", thread], { cwd: "newer" });
    expect(await laptop.must(`git -C newer ls-tree --name-only ${commit}`)).toBe("a\nb");
  });

  test("a directory that is no repository is refused, and so is a sandbox's folder on either side", async () => {
    const loose = await vm.seed("claude", "loose", "MARK_loose");
    expect((await laptop.json(["diff", `vm1:${loose}`])).error).toMatchObject({
      code: "unsupported",
      hint: expect.stringContaining("mooring shell"),
    });
    await vm.must("mkdir -p .local/state/mooring/elsewhere; rmdir loose; ln -s .local/state/mooring/elsewhere loose");
    for (const command of [["diff"], ["shell"], ["edit", "--print"]]) {
      expect((await laptop.mooring([...command, `vm1:${loose}`])).stderr).toContain("belongs to a sandbox");
    }
    await laptop.must("git clone -q app .local/state/mooring/work; ln -s .local/state/mooring/work boxed");
    for (const command of [`pull ${agent}`, `push ${agent}`, "new claude vm1: --from . --detach"]) {
      expect((await laptop.mooring(command.split(" "), { cwd: "boxed" })).stderr).toContain("belongs to a sandbox");
    }
  });

  test("shell runs a command in the thread's directory, with its words, input, outputs and status as they are", async () => {
    const script = 'pwd; printf "%s\\n" "$1" "$TOKEN"; command -v claude >&2; wc -c; exit 7';
    const result = await laptop.mooring(
      ["shell", plain, "--env", "TOKEN", "--", "sh", "-c", script, "sh", "$HOME; *"],
      {
        input: Buffer.alloc(5 << 20),
        env: { TOKEN: "dummy" },
      },
    );
    expect(result).toMatchObject({ status: 7, stdout: `${vm.path("app/my src")}\n$HOME; *\ndummy\n${5 << 20}\n` });
    expect(result.stderr).toMatch(/stand-in\/claude\n$/);
    expect((await laptop.mooring(["shell", plain, "--", "no-such-program"])).status).toBe(127);
  });

  test("a shell has a terminal that follows the window and takes Ctrl-C, and it ends with its client", async () => {
    const terminal = laptop.terminal(["mooring", "shell", agent], { rows: 30, cols: 100 });
    await terminal.waitFor("$");
    terminal.type("pwd; stty size; echo sleep$((1+1)); sleep 601\r");
    await terminal.waitFor(`${worktree}\n30 100\nsleep2`);
    await eventually(async () => (await vm.processes("sleep 601")).length === 1);
    terminal.type("\x03");
    await eventually(async () => (await vm.processes("sleep 601")).length === 0);
    terminal.resize(20, 90);
    terminal.type("until stty size | grep 90; do sleep 0.05; done; sleep 602\r");
    await terminal.waitFor("20 90");

    const piped = laptop.spawn(["mooring", "shell", agent, "--", "sleep", "602"]);
    await eventually(async () => (await vm.processes(/^sleep 602/)).length === 2);
    terminal.signal("SIGKILL");
    piped.signal("SIGKILL");
    await eventually(async () => (await vm.processes(/^sleep 602/)).length === 0);
  });

  test("edit gives the user's editor the directory over SSH, or prints the command", async () => {
    const path = vm.path("app/my%20src");
    expect((await laptop.json(["edit", plain])).error.code).toBe("unsupported");
    expect(await laptop.must(["mooring", "edit", plain, "--print"])).toBe(
      `code --folder-uri vscode-remote://ssh-remote+vm1${path}`,
    );
    for (const name of ["cursor", "zed"]) {
      await laptop.write(`editors/${name}`, `#!/bin/sh\necho ${name} "$@" >>~/opened\n`, { mode: 0o755 });
    }
    const PATH = `${laptop.path("editors")}:${laptop.env.PATH}`;
    await laptop.must(["mooring", "edit", plain], { env: { PATH, EDITOR: "vi" } });
    await laptop.must(["mooring", "edit", plain], { env: { PATH, EDITOR: "zed --wait" } });
    expect(await laptop.read("opened")).toBe(
      `cursor --folder-uri vscode-remote://ssh-remote+vm1${path}\nzed ssh://vm1${path}\n`,
    );
    expect((await laptop.json(["edit", plain, "--editor", "vi"])).error.code).toBe("bad_usage");
  });
});
