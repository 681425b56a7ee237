import { beforeAll, expect, test } from "vitest";
import { makeCheckout } from "../../support/lab/checkout.js";
import { LabEngine } from "../../support/lab/engine.js";
import { describeLab, type Host, type Machine } from "../../support/lab/index.js";

describeLab("work in and out of a sandbox", (lab) => {
  let vm: Host;
  let laptop: Machine;
  let engine: LabEngine;
  beforeAll(async () => {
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
      "Uncommitted changes in the sandbox vm1:app\nAdd one\nFirst commit\nfirst\nedited",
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
    await laptop.must("mooring sandbox pull vm1:app", { cwd });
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
