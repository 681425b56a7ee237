import { expect, test } from "vitest";
import { LAB_IMAGE, LabEngine } from "../../support/lab/engine.js";
import { claude } from "../../support/lab/harnesses/claude.js";
import { describeLab, type Machine, standIn } from "../../support/lab/index.js";
import { listed, refusal } from "../../support/runs.js";

const configure = (client: Machine, command: string[]) =>
  client.write(".config/mooring/config.toml", `[hosts.pod]\ncommand = ${JSON.stringify(command)}\n`);

describeLab("a host that a command reaches", (lab) => {
  test.each([
    ["docker", ["docker"]],
    ["podman", ["podman", "--url", "unix:///run/podman/podman.sock"]],
  ] as const)(
    "%s exec: real Claude is started, taken over, deleted, restored and resumed after a restart",
    async (kind, program) => {
      const laptop = await lab.host(`with-${kind}`, { harnesses: [standIn] });
      const engine = await LabEngine.start(laptop, kind);
      const variables = Object.entries({ ...engine.variablesOf(claude), HOME: "/tmp/home" }).flatMap(
        ([name, value]) => ["-e", `${name}=${value}`],
      );
      await engine.docker(
        "run",
        "-d",
        "--name",
        "pod",
        "--user",
        "1000",
        "--stop-timeout",
        "0",
        ...variables,
        LAB_IMAGE,
        "sleep",
        "infinity",
      );
      const prefix = [...program, "exec", "-i", "pod"];
      await laptop.must([...prefix, "sh", "-c", "mkdir -p ~/app; cat >~/.claude.json"], {
        input: JSON.stringify({
          ...JSON.parse(claude.files?.[".claude.json"] ?? ""),
          projects: { "/tmp/home/app": { hasTrustDialogAccepted: true } },
        }),
      });
      await configure(laptop, prefix);

      const first = laptop.terminal([
        "mooring",
        "new",
        "claude",
        "--host",
        "pod",
        "--dir",
        "app",
        "--prompt",
        "MARK_one",
      ]);
      await first.waitFor("SEEN[MARK_one]");
      const [{ id }] = (await laptop.json(["ls", "pod"])).threads;
      const env = { MOORING_HOME: laptop.path("desktop") };
      await laptop.must("mkdir desktop; cp .config/mooring/config.toml desktop");
      await laptop.json(["takeover", `pod:${id}`, "--detach"], { env });
      expect(await first.exit()).toBe(3);
      await laptop.json(["send", `pod:${id}`, "MARK_two", "--wait"]);

      await engine.docker("stop", "pod");
      expect(await refusal(laptop, ["ls", "pod"])).toMatchObject({
        status: 5,
        code: "unreachable",
        hint: `Try: ${prefix.join(" ")} true`,
      });
      await engine.docker("start", "pod");
      expect(await listed(laptop, id, "pod")).toMatchObject({ state: "saved" });

      await laptop.json(["rm", `pod:${id}`, "--yes"]);
      await laptop.json(["trash", "restore", `pod:${id}`]);
      const second = laptop.terminal(["mooring", "resume", `pod:${id}`]);
      await second.waitFor("SEEN[MARK_one,MARK_two]");

      await configure(
        laptop,
        prefix.filter((word) => word !== "-i"),
      );
      expect(await refusal(laptop, ["ls", "pod"])).toMatchObject({
        status: 2,
        hint: expect.stringContaining("add -i"),
      });
    },
  );

  test("a prefix that joins its arguments for a shell works too, and a missing one is named", async () => {
    const [laptop, vm] = await Promise.all([lab.client("laptop"), lab.host("vm1", { harnesses: [standIn] })]);
    const id = await vm.seed("claude", "app", "first");
    await configure(laptop, ["ssh", "vm1", "--"]);
    expect(await listed(laptop, id, "pod")).toMatchObject({ state: "saved" });
    await configure(laptop, ["limactl-missing", "shell"]);
    expect(await refusal(laptop, ["ls", "pod"])).toMatchObject({
      status: 2,
      hint: "Install limactl-missing, or give its whole path.",
    });
  });
});
