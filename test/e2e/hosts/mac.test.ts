import { beforeAll, expect, test } from "vitest";
import { describeLab, eventually, type Host, standIn } from "../../support/lab/index.js";
import { isAlive, listed, refusal, STATE } from "../../support/runs.js";

describeLab("a Mac", (lab) => {
  let mac: Host;
  let vm: Host;

  beforeAll(async () => {
    // Too long for a socket's address.
    const home = `/Users/${"a long name ".repeat(4)}dev`;
    [mac, vm] = await Promise.all([lab.host("mac", { system: "mac", home }), lab.host("vm1")]);
    await mac.must("ssh-keygen -qt ed25519 -N '' -f .ssh/id_ed25519");
    await mac.write(".ssh/known_hosts", `vm1 ${vm.hostKey}\n`);
    await vm.write(".ssh/authorized_keys", await mac.read(".ssh/id_ed25519.pub"), { append: true });
  });

  test.each(["claude", "codex"])("%s: a conversation goes from the laptop to a VM and back", async (harness) => {
    const [id] = await Promise.all([mac.seed(harness, "app", "MARK_one"), vm.seed(harness, "app", "other")]);
    await mac.json(["resume", `local:${id}`, "--detach"]);
    expect(await mac.processes("dtach")).toEqual([]);
    expect(await refusal(mac, ["move", `local:${id}`, "vm1", "--dir", "app"])).toMatchObject({ status: 3 });
    await mac.must(["mooring", "move", `local:${id}`, "vm1", "--dir", "app", "--stop"]);
    expect(await mac.must(["mooring", "send", `vm1:${id}`, "MARK_two", "--wait"])).toContain("SEEN[MARK_one,MARK_two]");
    await mac.must(["mooring", "move", `vm1:${id}`, "local", "--dir", "app", "--stop"]);
    const terminal = mac.terminal(["mooring", "resume", `local:${id}`]);
    await terminal.waitFor("SEEN[MARK_one,MARK_two]");
    terminal.type("\x1c");
    expect([await terminal.exit(), await listed(mac, id)]).toEqual([0, undefined]);
    await mac.must(["mooring", "stop", `local:${id}`]);
  });

  test.each([
    ["claude", ["claude", "--resume"]],
    ["codex", ["codex", "resume", "--no-daemon"]],
  ])("%s: one started by hand is a writer", async (harness, command) => {
    const directory = "a prøj 日本";
    const id = await mac.seed(harness, directory, "MARK_hand");
    const byHand = mac.terminal([...command, id], { cwd: directory });
    await byHand.waitFor("SEEN[MARK_hand]");
    await eventually(async () => {
      expect(await listed(mac, id, "local")).toMatchObject({ state: "external", activity: "idle" });
    });
    expect(await refusal(mac, ["rm", `local:${id}`, "--yes"])).toMatchObject({ status: 3, code: "held" });
    await mac.must(["mooring", "stop", `local:${id}`]);
    expect(await isAlive(mac, await byHand.process.pid)).toBe(false);
  });

  test("a gate carries its input, and ends with its client", async () => {
    const id = await mac.seed("claude", "app", "gated");
    expect(await mac.must(["mooring", "gate", `local:${id}`, "--", "cat"], { input: "through" })).toBe("through");
    const gate = mac.spawn(["mooring", "gate", `local:${id}`, "--", "sh", "-c", "echo in; sleep 600"]);
    await gate.waitFor("in");
    await mac.kill(await gate.pid);
    await eventually(async () => expect((await listed(mac, id, "local")).state).toBe("saved"));
  });

  test("doctor passes, and a sandbox is refused", async () => {
    const { checks } = (await mac.json(["doctor", "local"])).hosts[0];
    expect(checks.filter(({ status }) => !["ok", "note"].includes(status))).toEqual([]);
    expect(await refusal(mac, ["sandbox", "create", "local:box"])).toMatchObject({
      message: expect.stringContaining("needs a Linux host"),
    });
  });

  test.each([
    ["/usr/bin/lsof", "exit 1", "lsof shows no open files"],
    ["/usr/bin/ps", "exit 1", "ps shows no processes"],
    ["/usr/sbin/sysctl", "exit 1", "it gives no id of its boot"],
    [
      "/opt/homebrew/bin/python3",
      'case "$*" in *contender*) echo let in; exit;; esac',
      "does not keep a second process out",
    ],
  ])("with a broken %s it only reads", async (program, fault, reason) => {
    const odd = await lab.host(`odd-${program.split("/").at(-1)}`, { system: "mac", harnesses: [standIn] });
    const id = await odd.seed("claude", "app", "first");
    await odd.must(`mv ${program} ${program}.real`, { asRoot: true });
    await odd.write(program, `#!/bin/sh\n${fault}\nexec ${program}.real "$@"\n`, { asRoot: true, mode: 0o755 });
    expect(await odd.must(["mooring", "show", `local:${id}`])).toContain("first");
    expect(await refusal(odd, ["resume", `local:${id}`, "--detach"])).toMatchObject({
      status: 1,
      code: "read_only_host",
      message: expect.stringContaining(reason),
    });
    expect(await odd.exists(`${STATE}/run/runs`)).toBe(false);
  });
});
