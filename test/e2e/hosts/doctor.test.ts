import { beforeAll, expect, test } from "vitest";
import { standIn } from "../../support/lab/harnesses/stand-in.js";
import { describeLab, type Host, type Machine } from "../../support/lab/index.js";

describeLab("mooring doctor", (lab) => {
  let laptop: Machine;
  let sick: Host;
  const doctor = (...args: string[]) => laptop.mooring(["doctor", ...args, "--connect-timeout", "60s"]);

  beforeAll(async () => {
    [laptop, sick] = await Promise.all([
      lab.client("laptop"),
      lab.host("sick", { harnesses: [standIn], dtach: false }),
      lab.host("well"),
    ]);
  });

  test("finds no fault on a good host, and gives the real harnesses' versions", async () => {
    const { status, stdout } = await doctor("well");
    for (const name of ["login", "python", "state", "dtach", "logind", "threads"]) {
      expect(stdout).toMatch(new RegExp(`^  ok +${name} `, "m"));
    }
    expect(stdout).toMatch(/ok +claude +\d+\.\d+\.\d+.* at \//);
    expect(stdout).toMatch(/ok +codex +codex-cli \d+\.\d+/);
    expect(status).toBe(0);
  });

  test("gives each fault its remedy", async () => {
    await sick.seed("claude", "app", "Hello");
    await sick.must("touch -d '27 days ago' .claude/projects/*/*.jsonl; mkdir -p -m 755 .local/state/mooring");
    await sick.write("/etc/systemd/logind.conf", "[Login]\nKillUserProcesses=yes\n", { asRoot: true });
    await sick.write("/usr/local/bin/codex", "#!/bin/sh\nprintf 'no \\033[2Jnode\\n'; exit 127\n", {
      asRoot: true,
      mode: 0o755,
    });
    // As Copilot does on its first run.
    const chatty = "#!/bin/sh\necho Unpacking took 7991ms >&2; echo Copilot 1.0.102\n";
    await sick.write("/usr/local/bin/copilot", chatty, { asRoot: true, mode: 0o755 });
    const { status, stdout } = await doctor("sick", "--json");
    const checks = Object.fromEntries(
      JSON.parse(stdout).hosts[0].checks.map((check: { name: string }) => [check.name, check]),
    );
    const remedy = (text: string) => expect.stringContaining(text);
    expect(checks).toMatchObject({
      state: { status: "fault", remedy: "chmod 700 /home/dev/.local/state/mooring" },
      dtach: { status: "note", remedy: remedy("install dtach") },
      logind: { status: "fault", remedy: "loginctl enable-linger" },
      engine: { status: "note", remedy: remedy("Install Docker") },
      codex: { status: "fault", detail: "/usr/local/bin/codex exits with 127: no node" },
      copilot: { status: "ok", detail: "Copilot 1.0.102 at /usr/local/bin/copilot" },
      threads: { status: "warning", remedy: remedy("cleanupPeriodDays") },
    });
    expect(status).toBe(1);
  });

  test.each([
    ["0.99.0", "warning", "older than what Mooring was tested with, 0.155.1 to 0.177.3"],
    ["0.155.1", "ok", "codex-cli 0.155.1 at"],
    ["0.1000.0-alpha.1", "warning", "newer than"],
  ])("Codex %s is %s", async (version, status, detail) => {
    await sick.write("/usr/local/bin/codex", `#!/bin/sh\necho codex-cli ${version}\n`, { asRoot: true });
    const { checks } = JSON.parse((await doctor("sick", "--json")).stdout).hosts[0];
    expect(checks).toContainEqual(
      expect.objectContaining({ name: "codex", status, detail: expect.stringContaining(detail) }),
    );
  });

  test("reports a full disk", async () => {
    await (await sick.smallDisk(".local/state/mooring", 16_384)).fill();
    expect((await doctor("sick")).stdout).toMatch(/fault +state .* No space left on device\n +> Free some space/);
  });

  test("reports a host that cannot be reached beside the others", async () => {
    const { status, stdout } = await doctor("ssh://well:9", "local");
    expect(stdout).toMatch(
      /fault +login +Cannot reach .* refused.*\n +> Try: ssh ssh:\/\/well:9 true\n\nlocal\n +ok +login/i,
    );
    expect(status).toBe(6);
    expect((await doctor("ssh://well:9")).status).toBe(5);
  });
});
