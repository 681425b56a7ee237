import { beforeAll, expect, test } from "vitest";
import { describeLab, type Host, type Machine, standIn } from "../../support/lab/index.js";
import { refusal } from "../../support/runs.js";
import { startServer } from "./servers.js";

describeLab("adding hosts", (lab) => {
  let laptop: Machine;
  let vm: Host;
  const added = async () => (await laptop.must("mooring host ls")).split("\n");

  beforeAll(async () => {
    [laptop, vm] = await Promise.all([lab.client("laptop"), lab.host("vm1", { harnesses: [standIn] })]);
    await vm.seed("claude", "app", "first");
  });

  test("says what each has, and keeps one that is down", async () => {
    await laptop.write(".ssh/config", "Host down\nHostName vm1\nPort 9\n", { append: true });
    const { status, stderr } = await laptop.mooring(["host", "add", "vm1", "down"]);
    expect(status).toBe(0);
    expect(stderr).toContain(
      "Added vm1. It has 1 claude thread.\nAdded down, which cannot be used yet. Cannot reach down",
    );
    expect(await laptop.json(["host", "add", "vm1", "down"])).toMatchObject({
      hosts: [{ name: "down" }, { name: "vm1" }, { name: "local" }],
      tried: [{ threads: { claude: 1 }, error: null }, { error: { code: "unreachable" } }],
    });
  });

  test("with no name it offers those of the SSH configuration, and contacts only the one chosen", async () => {
    const other = await startServer(vm);
    await laptop.write(".ssh/config", `Host other\nHostName vm1\nPort ${other.port}\nHost pet\nHostName vm1\n`, {
      append: true,
    });
    expect(await refusal(laptop, ["host", "add"])).toMatchObject({ status: 2, code: "bad_usage" });
    expect(await laptop.must(["mooring", "completion", "bash", "--line", "mooring host add "])).toBe("other\npet");

    const terminal = laptop.terminal(["mooring", "host", "add"]);
    await terminal.waitFor("Add which?");
    expect(terminal.screen()).toContain("1  other\n   2  pet\n");
    terminal.type("2\r");
    await terminal.waitFor("Added pet. It has 1 claude thread.");
    expect(await terminal.exit()).toBe(0);
    expect([await added(), (await other.logins()).connections]).toEqual([["down", "pet", "vm1", "local"], 0]);
  });

  test("config.toml chooses a host's transport, and --transport overrules it", async () => {
    await laptop.write("chosen/config.toml", '[hosts.vm1]\ntransport = "openssh"\n');
    const using = async (...flags: string[]) => {
      const { stderr } = await laptop.mooring(["ls", "vm1", "--verbose", ...flags], {
        env: { MOORING_HOME: laptop.path("chosen") },
      });
      return /: using (\w+)/.exec(stderr)?.[1];
    };
    expect([await using(), await using("--transport", "ssh2")]).toEqual(["OpenSSH", "ssh2"]);
  });

  test("a stub in place of the system's Python is passed over", async () => {
    await vm.write("/opt/homebrew/bin/python3", "#!/bin/sh\necho 'No developer tools were found.' >&2\nexit 1\n", {
      asRoot: true,
      mode: 0o755,
    });
    expect((await laptop.json(["ls", "vm1"])).threads).toHaveLength(1);
  });
});
