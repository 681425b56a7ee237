import { expect, test } from "vitest";
import { describeLab, eventually, GUEST_CHECKOUT, standIn } from "../../support/lab/index.js";
import { attached, listed, refusal, STATE, settled, startOf, turns, useFleet } from "../../support/runs.js";

describeLab("launching a harness", (lab) => {
  const fleet = useFleet(lab, { harnesses: [standIn], user: "ops", uid: 1234, home: "/srv/ops" });
  const launch = async (...args: string[]) =>
    startOf(fleet.vm, (await fleet.laptop.json([...args, "--detach"])).thread.run.id);

  test("paths are resolved on the host, and the prompt and arguments arrive as they were typed", async () => {
    const { laptop, vm } = fleet;
    const directory = await vm.prepare("-odd $(touch pwned) 'dir'\nsecond line");
    const prompt = `--resume "; touch pwned; \x1b[31m`;
    const typed = `${laptop.home}/${directory.slice(vm.home.length + 1)}`;
    const { thread } = await laptop.json([
      "new",
      "claude",
      "--host=vm1",
      "--dir",
      typed,
      "--prompt",
      prompt,
      "--detach",
      "--",
      "--model",
      "a b",
    ]);
    expect(await startOf(vm, thread.run.id)).toMatchObject({
      cwd: directory,
      argv: ["--session-id", thread.id, "--model", "a b", "--", prompt],
    });
    expect(await vm.must("find ~ -name pwned")).toBe("");
  });

  test("permission prompts are weakened only by --unattended", async () => {
    expect((await launch("new", "claude", "--host", "vm1")).argv).toHaveLength(2);
    expect((await launch("new", "claude", "--host", "vm1", "--unattended")).argv).toContain(
      "--dangerously-skip-permissions",
    );
  });

  test.each([
    [["new", "claude", "--detach", "--", "--resume", "x"], "--resume"],
    [["new", "clod", "--detach"], "no harness"],
    [["new", "claude"], "needs a terminal"],
    [["new", "claude", "--detach", "--idle", "30"], "not a duration"],
    [["new", "claude", "--detach", "--persist", "none"], "cannot go with --detach"],
    [["new", "claude", "--detach", "--host", "vm1", "--dir", "nowhere"], "/srv/ops/nowhere is not a directory"],
    [["resume", "no/such", "--detach"], "does not name a thread"],
    [["ls", "--limit", "0"], "whole number"],
    [["frobnicate"], "unknown command"],
  ])("%j is bad usage", async (args, message) => {
    expect(await refusal(fleet.laptop, args)).toMatchObject({ status: 2, message: expect.stringContaining(message) });
  });

  test("options that shape a launch are refused once a run exists", async () => {
    const { thread } = await fleet.laptop.json(["new", "claude", "--host", "vm1", "--detach"]);
    expect(await refusal(fleet.laptop, ["resume", thread.ref, "--detach", "--unattended"])).toMatchObject({
      status: 2,
    });
  });

  test("a harness with no store resumes an id that Mooring has never seen, once", async () => {
    const { laptop, vm } = fleet;
    await vm.write("/usr/local/bin/railway-agent-tui", "#!/bin/sh\nsleep 600\n", { asRoot: true, mode: 0o755 });
    const resume = ["resume", "vm1:made-elsewhere", "--harness", "railway", "--detach"];
    expect(await laptop.json(resume)).toMatchObject({ status: "started", thread: { id: "made-elsewhere" } });
    expect((await laptop.json(resume)).status).toBe("running");
    expect(await vm.processes("railway-agent-tui --session made-elsewhere")).toHaveLength(1);
  });

  test("a missing directory offers --dir", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "doomed", "first");
    await vm.must("rmdir doomed");
    const refused = await refusal(laptop, ["resume", id, "--detach"]);
    expect(refused).toMatchObject({ code: "missing_directory", hint: expect.stringContaining("--dir") });
    expect(await launch("resume", id, "--dir", "~")).toMatchObject({ thread: id, cwd: vm.home });
  });

  test("a harness that exits with an error shows its status and last output", async () => {
    const { terminal } = await attached(fleet.laptop, fleet.vm);
    terminal.type("/print out of credit\r/exit 7\r");
    expect(await terminal.exit()).toBe(1);
    expect(terminal.history()).toMatch(/exited with status 7. Its last output:[\s\S]*out of credit/);
  });

  test("a full disk refuses a launch cleanly, and stops no agent", async () => {
    const { laptop } = fleet;
    const vm = await lab.host("full", { harnesses: [standIn] });
    const disk = await vm.smallDisk(STATE, 16_384);
    const { id, name, terminal } = await attached(laptop, vm);
    const other = await vm.seed("claude", "app", "first");
    await disk.fill();
    expect(await refusal(laptop, ["resume", `full:${other}`, "--detach"])).toMatchObject({
      status: 1,
      code: "disk_full",
    });
    expect((await listed(laptop, other, "full")).state).toBe("saved");
    await terminal.submit("still here");
    await terminal.waitFor("GOT[still here]");
    await laptop.must(["mooring", "stop", name]);
    await disk.free();
    expect((await laptop.json(["resume", `full:${other}`, "--detach"])).status).toBe("started");
    expect(await turns(vm, id)).toEqual(["first", "still here"]);
  });

  test("a harness is found where only the interactive rc file puts it, and a failure says where we looked", async () => {
    const { laptop } = fleet;
    const vm = await lab.host("bare", { harnesses: [] });
    const start = ["new", "claude", "--host", "bare", "--detach"];
    const missing = await refusal(laptop, start);
    expect(missing).toMatchObject({ status: 1, message: expect.stringMatching(/not found on the PATH.*\/usr\/bin/) });
    const rc = `printf 'no newline'\ncase $- in *i*) ;; *) return;; esac\nexport PATH=~/bin:$PATH API_KEY=from-rc\n`;
    await vm.write(".bashrc", rc);
    await vm.write(".bash_profile", ". ~/.bashrc\n");
    await vm.write("bin/claude", '#!/bin/sh\necho "bad key: $API_KEY" >&2; exit 9\n', { mode: 0o755 });
    expect((await refusal(laptop, start)).message).toMatch(/status 9[\s\S]*bad key: from-rc/);
    await vm.write("bin/claude", `#!/bin/sh\nexec ${GUEST_CHECKOUT}/test/support/lab/guest/stand-in/claude "$@"\n`);
    expect((await laptop.json(start)).status).toBe("started");
  });

  test("where logind kills a user's processes, a run gets its own scope or a warning", async () => {
    const { laptop } = fleet;
    const vm = await lab.host("strict", { harnesses: [standIn] });
    const install = (name: string, script: string) =>
      vm.write(`/usr/local/bin/${name}`, `#!/bin/sh\n${script}\n`, { asRoot: true, mode: 0o755 });
    await vm.write("/etc/systemd/logind.conf.d/kill.conf", "[Login]\nKillUserProcesses=yes\n", { asRoot: true });
    const start = () => laptop.mooring(["new", "claude", "--host", "strict", "--detach"]);
    expect(await start()).toMatchObject({ status: 0, stderr: expect.stringContaining("cannot outlive the login") });
    // The lab has no systemd, so these record the call in its place.
    await install("systemd-run", 'echo "$@" >>~/scopes; shift 4; exec "$@"');
    await install("loginctl", "echo Linger=yes");
    expect(await start()).toMatchObject({ status: 0, stderr: expect.not.stringContaining("logind") });
    expect(await vm.read("scopes")).toMatch(/--user --scope .*dtach -n/);
  });

  test("with no dtach and Python 3.8, a run outlives its client", async () => {
    const vm = await lab.host("old", { harnesses: [standIn], dtach: false, python: "3.8" });
    await vm.must("ln -s /usr/local/bin/python3 /usr/bin/python3", { asRoot: true });
    const { id, name, terminal } = await attached(fleet.laptop, vm);
    await terminal.submit("/busy ~/go");
    await terminal.waitFor("BUSY");
    terminal.signal("SIGKILL");
    await terminal.exit();
    await vm.write("go", "");
    await settled(fleet.laptop, vm, id);
    await fleet.desktop.terminal(["mooring", "resume", name]).waitFor("GOT[busy until ~/go]");
  });

  test("a thread resumes in its own store, whichever the login shell names", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", "first");
    await vm.must("mkdir other; cp -r .claude/projects other/");
    const byHand = vm.terminal(["claude", "--resume", id], { env: { CLAUDE_CONFIG_DIR: vm.path("other") } });
    await byHand.waitFor(/^>/m);
    const copies = (await laptop.json(["ls", "vm1"])).threads.filter((thread) => thread.id === id);
    expect(copies.map(({ store, state }) => [store, state]).sort()).toEqual([
      [vm.path(".claude"), "saved"],
      [vm.path("other"), "external"],
    ]);
    expect(await refusal(laptop, ["resume", `vm1:${id}`, "--detach"])).toMatchObject({ status: 4, code: "ambiguous" });
    byHand.type("/exit\r");
    await byHand.exit();
    await laptop.must([
      "mooring",
      "send",
      copies.find(({ state }) => state === "external").ref,
      "MARK_other",
      "--wait",
    ]);
    await eventually(async () => expect(await vm.must("grep -rl MARK_other .claude other")).toMatch(/^other\/[^\n]+$/));
  });
});
