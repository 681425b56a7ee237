import stringWidth from "string-width";
import { expect, test } from "vitest";
import { describeLab, standIn } from "../../support/lab/index.js";
import { refusal, STATE, useFleet } from "../../support/runs.js";

describeLab("listing a fleet", (lab) => {
  const fleet = useFleet(lab);
  const titles = async (...args: string[]) =>
    (await fleet.laptop.json(["ls", ...args])).threads.map(({ title }) => title);

  test("with no set-up, ls lists this machine and says how to add a host", async () => {
    const alone = await lab.host("alone", { harnesses: [standIn] });
    await alone.seed("claude", "app", "my own thread");
    const { status, stdout, stderr } = await alone.mooring([]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/local +claude +saved .* my own thread/);
    expect(stderr).toContain("mooring host add");
  });

  test("threads come newest first, and each filter narrows them", async () => {
    const { laptop, vm } = fleet;
    const old = await vm.seed("claude", "app", "old");
    await vm.must(
      `f=$(echo .claude/projects/*/${old}.jsonl); sed -i -E "s/[0-9-]{10}T/$(date -u -d -9days +%F)T/g" $f; touch -d -9days $f`,
    );
    await vm.seed("claude", "app/sub", "below");
    const live = await vm.seed("claude", "apple", "live");
    await laptop.must(["mooring", "resume", live, "--detach"]);
    expect(await titles()).toEqual(["live", "below", "old"]);
    expect(await titles("--limit", "2")).toEqual(["live", "below"]);
    expect(await titles("--since", "7d")).toEqual(["live", "below"]);
    expect(await titles("--live")).toEqual(["live"]);
    expect(await titles("--dir", "~/app")).toEqual(["below", "old"]);
    expect(await titles("--harness", "codex")).toEqual([]);
  });

  test("the table fits the terminal, keeps hostile titles as text, and shows ids that can be typed back", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed(
      "claude",
      "日本語のディレクトリ\x1b]0;x\x07",
      `-"q"\n\x1b[2J\x1b]52;c;aGk=\x07\u009b ${"漢字😀".repeat(30)}`,
    );
    for (const cols of [60, 100]) {
      const terminal = laptop.terminal(["mooring", "ls"], { cols });
      expect(await terminal.exit()).toBe(0);
      expect(terminal.raw()).not.toMatch(/[\x07\x1b\x9b]/);
      const lines = terminal.raw().trimEnd().split("\r\n");
      expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(cols);
      expect(stringWidth(lines[1]?.split('-"q"')[0] ?? "")).toBe(lines[0]?.indexOf("TITLE"));
      expect((await laptop.json(["rm", lines[1]?.split(" ")[0] ?? "", "--dry-run"])).threads[0].id).toBe(id);
    }
  });

  test("a reader that has closed stdout is no failure", async () => {
    const closedPipe =
      "import os, sys; r, w = os.pipe(); os.close(r); os.dup2(w, 1); os.execvp('mooring', sys.argv[1:])";
    for (const args of [["ls"], ["ls", "--json"]]) {
      const result = await fleet.laptop.run(["python3", "-c", closedPipe, "mooring", ...args]);
      expect(result).toEqual({ status: 0, stdout: "", stderr: "" });
    }
  });

  test("an unreachable host shows its last known threads, marked, and hides no other", async () => {
    const { laptop, vm } = fleet;
    const known = await titles();
    await lab.cut(laptop, vm);
    const { status, stdout } = await laptop.mooring(["ls", "--json", "--connect-timeout", "3s"]);
    const listing = JSON.parse(stdout);
    expect(status).toBe(6);
    expect(listing.hosts).toMatchObject([
      { name: "vm1", status: "unreachable" },
      { name: "local", status: "ok" },
    ]);
    expect(listing.threads).toMatchObject(known.map((title) => ({ title, cached: true, state: "unknown" })));
    expect(await refusal(laptop, ["ls", "vm1", "--connect-timeout", "1s"])).toMatchObject({
      status: 5,
      code: "unreachable",
    });
    expect(await titles("--cached")).toEqual(known);
    await lab.heal(laptop, vm);
  });

  test("a damaged catalog, or a damaged cache on the host, is rebuilt", async () => {
    const known = await titles();
    await fleet.laptop.must("for f in .cache/mooring/*.db; do head -c 9000 /dev/urandom >$f; done");
    await fleet.vm.must(`for f in ${STATE}/cache/*; do head -c 9000 /dev/urandom >$f; done`);
    expect(await titles()).toEqual(known);
    expect(await titles("--cached")).toEqual(known);
  });

  test("a removed host is no longer listed, and an unknown thread exits 4", async () => {
    const { desktop } = fleet;
    expect(await refusal(desktop, ["stop", "0123abcd"])).toMatchObject({ status: 4, code: "not_found" });
    await desktop.must("mooring ls; mooring host rm vm1");
    expect(await desktop.must("mooring host ls")).toBe("local");
    expect((await desktop.json(["ls", "vm1", "--cached"])).threads).toEqual([]);
  });

  test("config.toml gives hosts, a default harness and default arguments", async () => {
    const { desktop, vm } = fleet;
    const settings =
      '\ufeff[hosts.vm1]\r\nharness = "claude"\r\ndirectory = "app"\r\n[harnesses.claude]\r\nargs = ["--model", "opus"]\r\n';
    await desktop.write(".config/mooring/config.toml", settings);
    const { thread } = await desktop.json(["new", "--host", "vm1", "--detach"]);
    expect(thread).toMatchObject({ harness: "claude", directory: vm.path("app") });
    expect(await vm.processes(`${thread.id} --model opus`)).toHaveLength(1);
    expect(await desktop.must("mooring host ls")).toBe("vm1\nlocal");
  });

  test("arguments for a misspelt harness refuse a launch, and are not dropped", async () => {
    await fleet.desktop.write(".config/mooring/config.toml", '[harnesses.cluade]\nargs = ["--model", "opus"]\n');
    expect(await refusal(fleet.desktop, ["new", "claude", "--host", "vm1", "--detach"])).toMatchObject({
      status: 2,
      message: expect.stringContaining("harnesses.cluade"),
    });
  });
});
