import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import {
  ask,
  describeLab,
  eventually,
  type Host,
  journal,
  type Machine,
  needs,
  standIn,
} from "../../support/lab/index.js";
import { CHECKOUT } from "../../support/lab/paths.js";

describeLab("the lab", (lab) => {
  let laptop: Machine;
  let vm: Host;

  beforeAll(async () => {
    laptop = await lab.client("laptop");
    vm = await lab.host("vm1", { user: "ops", uid: 1234, home: "/srv/ops" });
  });

  test("a machine sees nothing of the real one's homes, processes, identity or network", async () => {
    expect(await vm.must("ls -A /root; ls /sys/class/net; ip route", { asRoot: true })).toMatch(
      /^eth0\nlo\n10\.77\.0\.0\/16 dev eth0[^\n]*$/,
    );
    expect((await laptop.processes()).map(({ pid }) => pid)).toEqual([1]);
    const bootId = "/proc/sys/kernel/random/boot_id";
    expect(new Set([await vm.read(bootId), await laptop.read(bootId), readFileSync(bootId, "utf8")]).size).toBe(3);
    expect((await vm.sh("touch /opt/mooring/written", { asRoot: true })).stderr).toContain("Read-only");
  });

  test("a client logs in to a host, where only a login shell has the harnesses", async () => {
    expect(await laptop.must("ssh vm1 'id -u; pwd; hostname; command -v claude || echo none'")).toBe(
      "1234\n/srv/ops\nvm1\nnone",
    );
    for (const shell of ["bash", "dash", "zsh", "fish", "tcsh"]) {
      const found = await laptop.must(["ssh", "vm1", shell, "-l"], { input: "which claude; printenv MOCK_API_KEY\n" });
      expect(found, shell).toMatch(/bin\/claude\ndummy/);
    }
    expect(await laptop.must("mooring --help")).toContain("mooring");
  });

  test("a lab leaves no process or file behind when its owner is killed", async () => {
    const script = `const { startLab } = await import("./test/support/lab/lab.ts");
      const machine = await (await startLab()).client("doomed");
      process.stdout.write(String(machine.initPid));`;
    const owner = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], { cwd: CHECKOUT });
    const [pid] = await once(owner.stdout, "data");
    const files = `/var/tmp/${/mooring-lab-\w+/.exec(readFileSync(`/proc/${pid}/mountinfo`, "utf8"))}`;
    expect(existsSync(files)).toBe(true);
    owner.kill("SIGKILL");
    await eventually(() => !existsSync(`/proc/${pid}`) && !existsSync(files));
  });

  test("init reaps orphans", async () => {
    const pid = await laptop.must("sleep 600 >/dev/null & echo $!");
    await laptop.kill(Number(pid));
    await eventually(async () => expect(await laptop.exists(`/proc/${pid}`)).toBe(false));
  });

  test("a cut link carries nothing until it is healed, even after a reboot that keeps the home", async (context) => {
    needs(context, "python38");
    const old = await lab.host("old", { harnesses: [], python: "3.8", dtach: false });
    await old.write("kept", "still here");
    const before = await old.read("/proc/sys/kernel/random/boot_id");
    const sleeper = old.spawn(["sleep", "600"]);
    await sleeper.pid;
    await lab.cut(laptop, old);
    await old.reboot();
    expect((await sleeper.exited).status).toBe(137);
    expect(await old.read("/proc/sys/kernel/random/boot_id")).not.toBe(before);
    expect((await laptop.sh("ssh -o ConnectTimeout=1 old true")).stderr).toContain("timed out");
    await lab.heal(laptop, old);
    expect(await laptop.must("ssh old 'python3 -V; which dtach; cat kept'")).toMatch(/^Python 3\.8\.\d+\nstill here$/);
  });

  test("a small disk fills up and keeps its content", async () => {
    await laptop.write("small/kept", "whole");
    const disk = await laptop.smallDisk("small", 64);
    await disk.fill();
    await expect(laptop.write("small/new", "text")).rejects.toThrow("No space left");
    await disk.free();
    await laptop.write("small/new", "text");
    expect(await laptop.read("small/kept")).toBe("whole");
  });

  test("a terminal has a size, takes keys and reports how the command ended", async () => {
    const terminal = laptop.terminal(["bash", "-c", "stty size; read; stty size raw; exit 7"], { rows: 10, cols: 50 });
    await terminal.waitFor("10 50");
    terminal.type("\r");
    expect(await terminal.exit()).toBe(7);
    expect(terminal.process.ttyRestored).toBe(false);
    await expect(terminal.waitFor("never shown")).rejects.toThrow("10 50");
  });

  test("the stand-in keeps a thread, a registry entry and a journal", async () => {
    const host = await lab.host("quick", { harnesses: [standIn] });
    const id = await host.seed("claude", "app", "-MARK_first");
    const terminal = host.terminal(["claude", "--resume", id], { cwd: "app" });
    await terminal.waitFor(`READY ${id}`);
    await terminal.submit("two\nlines MARK_second");
    await terminal.waitFor("SEEN[MARK_first,MARK_second]");
    terminal.type("/wait ~/go\r/exit 4\r");
    const entry = `.claude/sessions/${await terminal.process.pid}.json`;
    await eventually(async () => {
      expect(JSON.parse(await host.read(entry))).toMatchObject({ sessionId: id, status: "waiting" });
    });
    await host.write("go", "");
    expect(await terminal.exit()).toBe(4);
    const turns = (await journal(host, "turn")).map(({ text }) => text);
    expect(turns).toEqual(["-MARK_first", "two\nlines MARK_second", "waiting until ~/go"]);
    expect(await host.exists(entry)).toBe(false);
  });

  test.each([
    { name: "claude", resume: ["claude", "--allowedTools=Bash", "--resume"] },
    { name: "codex", resume: ["codex", "resume", "--no-daemon"] },
  ])("real $name resumes a seeded thread and follows the mock's directives", async ({ name, resume }) => {
    const cwd = `it's "é" ${name}`;
    const id = await vm.seed(name, cwd, "MARK_first");
    const terminal = vm.terminal([...resume, id], { cwd });
    await terminal.waitFor("SEEN[MARK_first]");
    await terminal.submit(`${ask.hold(name)} ${ask.run("touch ran")} MARK_${name}`);
    expect((await vm.mock.waitForRequest(`MARK_${name}`)).marks).toEqual(["MARK_first", `MARK_${name}`]);
    expect(await vm.exists(`${cwd}/ran`)).toBe(false);
    vm.mock.release(name);
    await terminal.waitFor(`SEEN[MARK_first,MARK_${name}]`);
    expect(await vm.exists(`${cwd}/ran`)).toBe(true);
    terminal.signal("SIGTERM");
    await terminal.exit();
  });
});
