import { expect, test } from "vitest";
import type { Thread } from "../../../src/core/thread.js";
import { describeLab, eventually, journal } from "../../support/lab/index.js";
import { listed, record, refusal, STATE, settled, startOf, useFleet } from "../../support/runs.js";

const SKIP_PROMPTS = "--dangerously-skip-permissions";

describeLab("runs that a reboot interrupts", (lab) => {
  const fleet = useFleet(lab);

  /** A thread with that title, and an idle run. */
  async function running(title: string, ...flags: string[]): Promise<Thread & { id: string }> {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", title);
    await laptop.must(["mooring", "resume", `vm1:${id}`, "--detach", ...flags]);
    await settled(laptop, vm, id);
    return { ...(await listed(laptop, id)), id };
  }

  async function interruptedTitles(): Promise<(string | null)[]> {
    const { threads } = await fleet.laptop.json<{ threads: Thread[] }>(["ls", "vm1"]);
    return threads.flatMap(({ interrupted, title }) => (interrupted ? title : [])).sort();
  }

  /** How the stand-in of each restarted thread was started, by title. */
  async function startsOf(threads: Thread[]) {
    const entries = threads.map(async ({ title, run }) => [title, await startOf(fleet.vm, run?.id ?? "")]);
    return Object.fromEntries(await Promise.all(entries));
  }

  async function stopAll(threads: Thread[]): Promise<void> {
    await Promise.all(threads.map(({ ref }) => fleet.laptop.must(["mooring", "stop", ref])));
  }

  test("are reported by wait --follow, ls and the picker, and restart with the options that they had", async () => {
    const { laptop, desktop, vm } = fleet;
    await vm.must("mkdir elsewhere");
    const [plain, tuned, stopped] = await Promise.all([
      running("plain"),
      running("tuned", "--dir", "elsewhere", "--idle", "1h", "--", "--model", "small one"),
      running("stopped"),
    ]);
    await stopAll([stopped]);
    const tied = laptop.terminal(["mooring", "resume", await vm.seed("claude", "app", "tied"), "--persist", "none"]);
    await tied.waitFor("READY");
    await laptop.must(["mooring", "send", plain.ref, "/wait ~/never"]);
    await laptop.must(["mooring", "send", tuned.ref, "hold until ~/never"]);
    const prompts = async () => (await laptop.json(["send", tuned.ref, "--list"])).prompts;
    await eventually(async () => expect(await prompts()).toMatchObject([{ state: "sent" }]));
    const follower = desktop.spawn(["mooring", "wait", "--follow", "--json"]);
    await follower.waitFor('"event":"waiting"');

    await vm.reboot();
    await eventually(() => {
      const events = (follower.output().match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
      const ended = events.filter(({ event }) => event === "ended").map(({ thread }) => thread);
      expect(ended.map(({ title, state, interrupted }) => `${title} ${state} ${interrupted}`).sort()).toEqual([
        "plain saved true",
        "tied saved false",
        "tuned saved true",
      ]);
    });
    follower.signal("SIGTERM");
    expect(await prompts()).toMatchObject([{ state: "doubt" }]);
    expect(await interruptedTitles()).toEqual(["plain", "tuned"]);
    expect(await laptop.must("mooring ls")).toMatch(/ interrupted .* tuned/);
    expect(await laptop.must(["mooring", "wait", tuned.ref])).toMatch(/^ended .*\(interrupted\)$/);
    const picker = laptop.terminal(["mooring"]);
    await picker.waitFor(/^> interrupted +\w+ .*\n {2}interrupted +\w+ .*\n {2}ended +tied .*\n {2}saved /m);
    picker.type("\x03");

    const { threads, ...rest } = await desktop.json(["resume", "--interrupted"]);
    expect(rest).toEqual({ wereUnattended: [], errors: [] });
    const starts = await startsOf(threads);
    expect(Object.keys(starts).sort()).toEqual(["plain", "tuned"]);
    expect(starts.plain).toMatchObject({ cwd: vm.path("app"), argv: ["--resume", plain.id] });
    expect(starts.tuned).toMatchObject({
      cwd: vm.path("elsewhere"),
      argv: ["--resume", tuned.id, "--model", "small one"],
    });
    const launch = JSON.parse(await vm.read(`${STATE}/launches/${starts.tuned.launch}.json`));
    expect(launch.options.idleMs).toBe(3_600_000);
    expect(await laptop.mooring(["resume", "--interrupted", "--host", "vm1"])).toMatchObject({
      status: 0,
      stdout: "",
      stderr: "No run is interrupted.\n",
    });
    await stopAll(threads);
    expect(await interruptedTitles()).toEqual([]);
    expect(await vm.must(`ls ${STATE}/launches`)).toBe("");
  });

  test("those that were unattended are named, and are so again only with --unattended", async () => {
    const { laptop, vm } = fleet;
    const [byOption] = await Promise.all([
      running("by option", "--unattended", "--", "--model", "small"),
      running("by argument", "--", "--permission-mode", "bypassPermissions"),
    ]);
    await vm.reboot();
    const careful = await laptop.mooring(["resume", "--interrupted"]);
    expect(careful).toMatchObject({
      status: 6,
      stdout: expect.stringMatching(/^started .*"by option".*unattended\)\n$/),
    });
    expect(careful.stderr).toMatch(/"by argument" .*is not restarted.*\n.*--interrupted --unattended/);
    expect((await startsOf([await listed(laptop, byOption.id)]))["by option"].argv).not.toContain(SKIP_PROMPTS);
    expect(await interruptedTitles()).toEqual(["by argument"]);

    await laptop.must(/as it was: (.*)/.exec(careful.stderr)?.[1] ?? "false");
    await running("attended");
    await vm.reboot();
    const { threads, wereUnattended, errors } = await laptop.json(["resume", "--interrupted", "--unattended"]);
    expect(errors).toEqual([]);
    const starts = await startsOf(threads);
    expect(starts["by option"].argv).toEqual(["--resume", byOption.id, SKIP_PROMPTS, "--model", "small"]);
    expect(starts["by argument"].argv).toContain("bypassPermissions");
    expect(starts.attended.argv).not.toContain(SKIP_PROMPTS);
    expect(wereUnattended).toHaveLength(2);
    await stopAll(threads);
  });

  test("a shutdown's TERM interrupts too, a restricted run stays so, and stop or an exit settles the matter", async () => {
    const { laptop, vm } = fleet;
    const id = await vm.seed("claude", "app", "restricted");
    await laptop.must(["mooring", "takeover", `vm1:${id}`, "--restricted", "--detach"]);
    const [dismissed, crashed] = await Promise.all([running("dismissed"), running("crashed"), settled(laptop, vm, id)]);
    for (const { run } of [await listed(laptop, id), dismissed]) {
      await vm.kill((await record(vm, run?.id ?? "")).keeper_pid, "SIGTERM");
    }
    await vm.kill((await record(vm, crashed.run?.id ?? "")).child_pid, "SIGTERM");
    await eventually(async () => expect((await laptop.json(["ls", "vm1", "--live"])).threads).toEqual([]));
    expect(await interruptedTitles()).toEqual(["dismissed", "restricted"]);
    expect((await laptop.json(["stop", dismissed.ref])).thread.interrupted).toBe(false);

    const before = (await journal(vm, "start")).length;
    const restart = ["resume", "--interrupted"];
    const both = await Promise.all([laptop.json(restart), fleet.desktop.json(restart)]);
    expect(both.flatMap(({ errors }) => errors)).toEqual([]);
    const { restricted } = await startsOf([await listed(laptop, id)]);
    expect(restricted.argv).toContain("--restricted");
    expect(await journal(vm, "start")).toHaveLength(before + 1);
    await stopAll([await listed(laptop, id)]);
  });

  test("arguments that hold a secret are not kept, and their run is left for a person", async () => {
    const { laptop, vm } = fleet;
    const { ref } = await running("secret", "--", "--settings", '{"apiKey": "dummy-5f1c"}');
    await vm.reboot();
    expect(await refusal(laptop, ["resume", "--interrupted"])).toMatchObject({ status: 3, code: "refused" });
    expect((await vm.run(["grep", "-rl", "dummy-5f1c", STATE])).stdout).toBe("");
    for (const args of [
      ["--interrupted", ref],
      ["--interrupted", "--idle", "1h"],
      [ref, "--host", "vm1"],
    ]) {
      expect(await refusal(laptop, ["resume", ...args])).toMatchObject({ status: 2, code: "bad_usage" });
    }
  });
});
