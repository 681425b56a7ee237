import { beforeAll, describe, expect, test } from "vitest";
import { makeCheckout } from "../../support/lab/checkout.js";
import { LabEngine } from "../../support/lab/engine.js";
import { describeLab, type Host, installed, type Machine, releasedClient } from "../../support/lab/index.js";

describeLab("work in and out of a sandbox", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let engine: LabEngine;
  beforeAll(async () => {
    await installed("git-lfs");
    [vm, laptop] = await Promise.all([lab.host("vm1", { harnesses: [] }), lab.client("laptop")]);
    engine = await LabEngine.start(vm);
    await laptop.must("mooring host add vm1");
  });
  const inside = (name: string, script: string) =>
    laptop.must(["mooring", "sandbox", "shell", `vm1:${name}`, "--", "sh", "-ec", script]);
  /** Every file of a checkout, with its content. */
  const fingerprint = (machine: Machine, cwd: string, except = "./none") =>
    machine.must(`find . -path ${except} -prune -o -type f -print0 | sort -z | xargs -0 sha256sum`, { cwd });

  test("clones the client's checkout with its uncommitted changes, and brings the work back as a branch", async () => {
    const cwd = await makeCheckout(laptop, "app");
    await laptop.must("echo edited >>notes.txt; echo new >'é new.txt'; echo no >debug.log; mkdir src", { cwd });
    await laptop.must("git remote add origin https://dev:hunter2@example.com/app.git", { cwd });
    const untouched = await fingerprint(laptop, cwd);
    await laptop.must("mooring sandbox create vm1:app --from .", { cwd: `${cwd}/src` });
    expect(await fingerprint(laptop, cwd)).toBe(untouched);
    expect(await inside("app", "git -c core.quotePath=false status -sb; git log --format=%s; ls")).toBe(
      '## main\n M notes.txt\n?? "é new.txt"\nFirst commit\nnotes.txt\né new.txt',
    );

    expect(await inside("app", "git remote get-url origin")).toBe("https://example.com/app.git");

    await inside("app", "echo one >one; git add one; git commit -qm 'Add one'; printf 'two\\033[2J\\n' >two");
    const diff = await laptop.must("mooring sandbox diff app");
    expect(diff.match(/^\+.*/gm)).toEqual(["+++ b/one", "+one", "+++ b/two", "+two"]);

    const tree = await fingerprint(laptop, cwd, "./.git");
    const pulled = await laptop.json(["sandbox", "pull", "vm1:app"], { cwd });
    expect(pulled).toMatchObject({ branch: "mooring/app", changed: true, uncommitted: true });
    expect(await laptop.must("git log --format=%s mooring/app; git show mooring/app:notes.txt", { cwd })).toBe(
      "Uncommitted changes in the sandbox vm1:app\n" +
        "Changes that were uncommitted before the work in the sandbox vm1:app began\nAdd one\nFirst commit\nfirst\nedited",
    );
    const filesOf = (commit: string) => laptop.must(`git show --format= --name-only -z ${commit}`, { cwd });
    expect([await filesOf(pulled.earlier.commit), await filesOf(pulled.commit)]).toEqual([
      "notes.txt\0é new.txt\0",
      "two\0",
    ]);
    expect(await laptop.must("mooring sandbox pull vm1:app", { cwd })).toContain(
      `${pulled.earlier.commit.slice(0, 12)} is a commit of what was uncommitted before the work began: notes.txt, é new.txt.`,
    );
    expect(await fingerprint(laptop, cwd, "./.git")).toBe(tree);
    expect(await laptop.must("git status -sb | head -2; git fsck --no-dangling", { cwd })).toBe(
      "## main\n M notes.txt",
    );
    expect(await laptop.json(["sandbox", "pull", "vm1:app"], { cwd })).toMatchObject({ ...pulled, changed: false });
  });

  test("a later pull replaces its own commit, but neither the user's nor a branch that is checked out", async () => {
    const cwd = laptop.path("app");
    await inside("app", "git add .; git commit -qm 'Add the rest'");
    expect((await laptop.mooring(["sandbox", "pull", "vm1:app"], { cwd })).stderr).toContain(
      "commits include changes that were there before its work began: notes.txt, é new.txt.",
    );
    expect(await laptop.must("git log --format=%s mooring/app", { cwd })).toBe("Add the rest\nAdd one\nFirst commit");

    await inside("app", "echo three >three");
    await laptop.must("git worktree add -q ../review mooring/app; git -C ../review commit -qm Mine --allow-empty", {
      cwd,
    });
    expect((await laptop.json(["sandbox", "pull", "vm1:app"], { cwd })).error.message).toContain("is checked out");
    await laptop.must("git worktree remove ../review", { cwd });
    expect((await laptop.json(["sandbox", "pull", "vm1:app"], { cwd })).error.code).toBe("would_lose_work");
    expect(await laptop.must("git log -1 --format=%s mooring/app", { cwd })).toBe("Mine");
  });

  test("rm refuses work that was never pulled, wherever git keeps it; the trash gives the sandbox back", async () => {
    const cwd = laptop.path("app");
    await inside(
      "app",
      `git switch -qc idea; git commit -qm Idea --allow-empty; git switch -q main
      echo stashed >>one; git stash -q; echo kept >~/login`,
    );
    await engine.docker("rm", "-f", await engine.container("app"));
    const refusal = await laptop.mooring(["sandbox", "rm", "vm1:app"]);
    expect(refusal.status).toBe(3);
    expect(refusal.stderr).toContain("never pulled: uncommitted changes, the branch idea, the branch stash-0.");

    const { others } = await laptop.json(["sandbox", "pull", "vm1:app", "--branch", "all"], { cwd });
    expect(others).toMatchObject([{ branch: "all+idea" }, { branch: "all+stash-0" }]);
    const { ref } = await laptop.json(["sandbox", "rm", "vm1:app"]);
    expect(await engine.docker("ps", "-aq")).toBe("");
    expect((await laptop.json(["sandbox", "ls"])).sandboxes).toEqual([]);
    expect(await laptop.must("mooring trash ls")).toContain("The sandbox app");

    await laptop.must("mooring sandbox create vm1:app");
    expect((await laptop.json(["trash", "restore", ref])).error.code).toBe("occupied");
    await laptop.must("mooring sandbox rm vm1:app");
    await laptop.must(["mooring", "trash", "restore", ref]);
    expect(await inside("app", "cat three ~/login")).toBe("three\nkept");
  });

  test("clones a path on the host and leaves it untouched, also when the clone is shallow", async () => {
    await makeCheckout(vm, "origin");
    await vm.must(`git -C origin commit -qm Second --allow-empty; git clone -q --depth 1 file://$PWD/origin shallow
      echo wip >shallow/wip; git init -q shallow/vendored; git -C shallow tag main`);
    const untouched = await fingerprint(vm, "shallow");
    const { stderr } = await laptop.mooring(["sandbox", "create", "vm1:near", "--from", "vm1:~/shallow"]);
    expect(stderr).toContain("vendored is a repository of its own");
    expect(await inside("near", "git symbolic-ref HEAD; git log --format=%s; cat wip")).toBe(
      "refs/heads/main\nSecond\nwip",
    );
    expect(await fingerprint(vm, "shallow")).toBe(untouched);
    const other = await laptop.json(["sandbox", "create", "vm1:near", "--from", "vm1:origin"]);
    expect(other.error).toMatchObject({ code: "occupied", message: "vm1:near already holds work from vm1:~/shallow." });
  });

  test("clones a URL on the host, keeps its password out of the sandbox, and pulls into an empty repository", async () => {
    await vm.must(`git clone -q --bare origin served/repo.git; git -C served/repo.git update-server-info`);
    await vm.spawn(["python3", "-um", "http.server", "-b", "127.0.0.1", "-d", "served", "8000"]).waitFor("Serving");
    await laptop.must(
      "mooring sandbox create vm1:far --network none --from http://dev:hunter2@127.0.0.1:8000/repo.git",
    );
    expect(await inside("far", "git remote get-url origin")).toBe("http://127.0.0.1:8000/repo.git");
    expect((await vm.run(["grep", "-r", "hunter2", engine.folder("far")])).status).toBe(1);
    const log = await laptop.must(
      "git init -q empty; cd empty; mooring sandbox pull far >&2; git log --format=%s --all",
    );
    expect(log).toBe("Second\nFirst commit");
  });

  test("branches whose names are spelled alike here are both pulled, also beside a tag of the same name", async () => {
    await inside(
      "far",
      `for b in fix-a fix/a; do git branch $b $(git -c user.name=A -c user.email=a@example.com commit-tree -m $b HEAD:); done; git tag fix-a`,
    );
    await laptop.must("mooring sandbox pull far", { cwd: "empty" });
    expect(await laptop.must("git branch --list '*+*' --format='%(refname:short) %(subject)'", { cwd: "empty" })).toBe(
      "mooring/far+fix-a fix-a\nmooring/far+fix-a+ fix/a",
    );
  });

  test("a SHA-256 checkout goes in and comes back", async () => {
    await laptop.must("git init -q --object-format=sha256 newer; git -C newer commit -qm First --allow-empty");
    await laptop.must("mooring sandbox create vm1:newer --from newer");
    await inside("newer", "git commit -qm Second --allow-empty");
    const log = await laptop.must("mooring sandbox pull newer >&2; git log --format=%s mooring/newer", {
      cwd: "newer",
    });
    expect(log).toBe("Second\nFirst");
  });

  test("the release reads our records, and pulls work that we put in; we still know how that began", async () => {
    const old = await releasedClient(lab, "old");
    await laptop.must("echo mine >wip", { cwd: await makeCheckout(laptop, "shared") });
    await laptop.must("mooring sandbox create vm1:shared --from shared");
    await inside("shared", "echo theirs >made");
    expect(await old.must("mooring sandbox shell vm1:newer -- git log -1 --format=%s")).toBe("Second");
    const pull = "git init -q; mooring sandbox pull vm1:shared >&2; git ls-tree --name-only mooring/shared";
    expect(await old.must(pull)).toBe(".gitignore\nmade\nnotes.txt\nwip");
    expect((await laptop.json(["sandbox", "pull", "vm1:shared"], { cwd: "shared" })).earlier.paths).toEqual(["wip"]);
  });

  test("a workspace that is no repository still counts as work, and can be pulled", async () => {
    await laptop.must("mooring sandbox create vm1:plain");
    await inside("plain", "echo result >report.txt");
    expect((await laptop.json(["sandbox", "rm", "vm1:plain"])).error.code).toBe("would_lose_work");
    expect(
      await laptop.must("mooring sandbox pull plain >&2; git show mooring/plain:report.txt", { cwd: "empty" }),
    ).toBe("result");
    await inside("plain", "echo later >report.txt");
    await laptop.must("mooring sandbox rm vm1:plain --force");
  });

  describe("with a thread", () => {
    let cwd: string;
    const threadIn = async (directory: string): Promise<string> => {
      await inside("deep", `cd ${directory}; claude -p MARK_deep`);
      const { threads } = await laptop.json(["ls", "vm1", "--all"]);
      return threads.find((thread: { directory: string }) => thread.directory === directory).ref;
    };
    let thread: string;

    beforeAll(async () => {
      await makeCheckout(laptop, "lib");
      cwd = await makeCheckout(laptop, "deep");
      await laptop.must("git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Lib", { cwd });
      await laptop.must([
        "mooring",
        "sandbox",
        "create",
        "vm1:deep",
        "--from",
        cwd,
        "--image",
        await engine.standInImage(),
      ]);
      await vm.write(
        engine.folder("deep", "home/lib.bundle.txt"),
        await laptop.must("git -C lib bundle create -q - HEAD main | base64"),
      );
      await inside("deep", "base64 -d ~/lib.bundle.txt >~/lib.bundle; git clone -q ~/lib.bundle lib; mkdir src");
      thread = await threadIn("/work/src");
    });

    test("a submodule's commit, a tag's, a detached worktree's and an ignored worktree's edits hold rm up until they are pulled", async () => {
      await inside(
        "deep",
        `git -C lib -c user.name=A -c user.email=a@example.com commit -qm Inner --allow-empty; git commit -qam Pointer
        git tag kept $(git commit-tree -m Tagged HEAD:)
        git worktree add -qd ~/away; git -C ~/away commit -qm Detached --allow-empty
        git worktree add -qb try try.log; echo tried >try.log/tried`,
      );
      const refusal = async () => (await laptop.json(["sandbox", "rm", "vm1:deep"])).error.message;
      expect(await refusal()).toContain(
        "commits, the tag kept, the worktree /home/agent/away, the worktree try.log, the submodule lib.",
      );

      await laptop.must("git submodule -q deinit lib", { cwd });
      const first = await laptop.mooring(["pull", thread], { cwd });
      expect(first.stderr).toMatch(/submodule lib stays .* git submodule update --init -- lib/);
      expect(await laptop.must("git branch --list '*+*' --format='%(refname:short) %(subject)'", { cwd })).toBe(
        "mooring/deep+tag-kept Tagged\nmooring/deep+worktree-home-agent-away Detached\n" +
          "mooring/deep+worktree-try-log Uncommitted changes in the worktree try.log of the sandbox vm1:deep",
      );
      expect(await refusal()).toContain("never pulled: the submodule lib.");

      await laptop.must("git submodule -q update --init -- lib", { cwd });
      expect(await laptop.json(["pull", thread], { cwd })).toMatchObject({
        changed: false,
        left: [],
        submodules: [{ path: "lib", branch: "mooring/deep" }],
      });
      const merge = "git merge -q mooring/deep; git submodule -q update --no-fetch; git -C lib log -1 --format=%s";
      expect(await laptop.must(merge, { cwd })).toBe("Inner");
    });

    test("diff and shell follow a thread into its own worktree, and edit names the container, not the folder", async () => {
      const inner = await threadIn("/work/try.log");
      expect((await laptop.must(["mooring", "diff", inner])).match(/^\+.*/gm)).toEqual(["+++ b/tried", "+tried"]);
      expect(await laptop.must(["mooring", "shell", inner, "--", "pwd"])).toBe("/work/try.log");

      const container = Buffer.from(`{"containerName":"/${await engine.container("deep")}"}`).toString("hex");
      expect(await laptop.must(["mooring", "edit", thread, "--print"])).toBe(
        `code --folder-uri vscode-remote://attached-container+${container}@ssh-remote+vm1/work/src`,
      );
      expect((await laptop.json(["edit", thread, "--print", "--editor", "zed"])).error.code).toBe("unsupported");
    });

    test("the content of an LFS file comes out with it", async () => {
      await vm.must(["install", "-D", "/usr/bin/git-lfs", engine.folder("deep", "home/.local/bin/git-lfs")]);
      await inside("deep", "git lfs install; git lfs track '*.bin'; echo large >a.bin");
      await laptop.must(`git lfs install --skip-repo; mooring pull ${thread}`, { cwd });
      expect(await laptop.must("git show mooring/deep:a.bin | tee ../pointer | git lfs smudge", { cwd })).toBe("large");
      expect(await laptop.read("pointer")).toContain("oid sha256:");
    });

    test("push adds a branch, which is no work of the agent's: rm goes ahead", async () => {
      const files = await fingerprint(vm, engine.folder("deep", "work"), "./.git");
      await laptop.must(`echo mine >mine; git add mine; git commit -qm Mine; mooring push ${thread}`, { cwd });
      expect(await inside("deep", "git show pushed/main:mine")).toBe("mine");
      expect(await fingerprint(vm, engine.folder("deep", "work"), "./.git")).toBe(files);
      await laptop.must("mooring sandbox rm vm1:deep");
    });
  });

  test.each([
    ["./missing", "missing_directory"],
    ["./app/notes.txt/below", "missing_directory"],
    ["vm1:missing", "missing_directory"],
    [".ssh", "bad_usage"],
    ["vm1:.ssh", "failed"],
    ["http://127.0.0.1:8000/missing.git", "failed"],
    ["vm1:.local/state/mooring/sandboxes/near/work", "refused"],
  ])("--from %s fails with %s and leaves no sandbox", async (from, code) => {
    expect((await laptop.json(["sandbox", "create", "vm1:bad", "--from", from])).error.code).toBe(code);
    expect(await vm.exists(engine.folder("bad"))).toBe(false);
  });
});
