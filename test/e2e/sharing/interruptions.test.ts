import { expect, test } from "vitest";
import type { Prompt } from "../../../src/core/prompt.js";
import { describeLab, eventually, journal, releasedClient } from "../../support/lab/index.js";
import { attached, listed, record, turns, useFleet } from "../../support/runs.js";

const DETACH = "\x1c";

describeLab("a typed prompt that is interrupted", (lab) => {
  const fleet = useFleet(lab);
  const prompts = async (name: string): Promise<Prompt[]> =>
    (await fleet.desktop.json(["send", name, "--list"])).prompts;
  const become = (name: string, expected: Partial<Prompt>[]) =>
    eventually(async () => expect(await prompts(name)).toMatchObject(expected));

  /** A run in which a person has typed something, and left. */
  async function leftAfter(keys: string, shows: string) {
    const run = await attached(fleet.laptop, fleet.vm);
    run.terminal.type(keys.replace("ID", run.id));
    await run.terminal.waitFor(shows);
    run.terminal.type(DETACH);
    await run.terminal.exit();
    return run;
  }

  /** A run whose harness has been pasted a prompt, and reads it only once the file named after its thread exists. */
  async function pastedUnread(text: string) {
    const { vm, desktop, laptop } = fleet;
    const run = await leftAfter("/deaf ~/ID\r", "DEAF");
    await desktop.must(["mooring", "send", run.name, text]);
    const { child_pid } = await record(vm, (await listed(laptop, run.id)).run?.id ?? "");
    const hasInput = `import select, sys; sys.exit(not select.select([open("/proc/${child_pid}/fd/0")], [], [], 0)[0])`;
    await eventually(() => vm.must(["python3", "-c", hasInput]));
    return run;
  }

  test("by a person is taken out before their keys go in, and arrives after them", async () => {
    const { id, name } = await pastedUnread("do not\ndelete");
    const person = fleet.laptop.terminal(["mooring", "takeover", name]);
    await person.waitFor("DEAF");
    person.type("the branch\r");
    await become(name, [{ state: "parked", reason: expect.stringMatching(/@laptop is attached/) }]);
    await fleet.vm.write(id, "");
    await person.waitFor("GOT[the branch]");
    person.type(DETACH);
    await become(name, [{ state: "done", reason: null }]);
    expect(await turns(fleet.vm, id)).toEqual(["first", "the branch", "do not\ndelete"]);
  });

  test("by a letter that is left over in the empty box arrives once the harness has drawn again", async () => {
    const { id, name } = await leftAfter("/smudge\r", "\u0940");
    await fleet.desktop.must(["mooring", "send", name, "next"]);
    await become(name, [{ state: "done" }]);
    expect(await turns(fleet.vm, id)).toEqual(["first", "next"]);
  });

  test("by a draft that shows late is not joined to it, even if it is long enough to hide the draft", async () => {
    const { id, name, terminal } = await attached(fleet.laptop, fleet.vm);
    terminal.type("/lag\r");
    await terminal.waitFor("LAGGING");
    terminal.type(`my own words.${DETACH}`);
    await terminal.exit();
    const text = "a long prompt ".repeat(100).trim();
    await fleet.desktop.must(["mooring", "send", name, text]);
    await become(name, [{ state: "parked", reason: expect.stringContaining("draft") }]);
    const person = fleet.laptop.terminal(["mooring", "resume", name]);
    await person.waitFor("my own words.");
    person.type(`\r${DETACH}`);
    await become(name, [{ state: "done" }]);
    expect(await turns(fleet.vm, id)).toEqual(["first", "my own words.", text]);
  });

  test("by a /clear whose new thread is named late stays parked for its own", async () => {
    const { name, terminal } = await attached(fleet.laptop, fleet.vm);
    for (const text of ["/clear 3", "for the old thread"]) await fleet.desktop.must(["mooring", "send", name, text]);
    terminal.type(DETACH);
    await become(name, [{ state: "done" }, { state: "parked", reason: expect.stringContaining("has no run") }]);
    expect(await fleet.vm.must("grep -rl 'for the old thread' .claude/projects || true")).toBe("");
  });

  test("by a cancel is taken out, and never arrives", async () => {
    const { id, name } = await pastedUnread("regretted");
    const [parked] = await prompts(name);
    await fleet.desktop.must(["mooring", "send", name, "--cancel", parked?.id ?? ""]);
    await fleet.vm.write(id, "");
    await fleet.desktop.must(["mooring", "send", name, "next", "--wait"]);
    expect(await turns(fleet.vm, id)).toEqual(["first", "next"]);
  });

  test.each(["a stop", "its keeper's death"])("by %s before its Enter stays parked, and arrives once", async (how) => {
    const { vm, desktop } = fleet;
    const { id, name } = await pastedUnread("unheard");
    if (how === "a stop") await desktop.must(["mooring", "stop", name]);
    else await vm.kill((await record(vm, (await listed(desktop, id)).run?.id ?? "")).keeper_pid);
    await eventually(async () => expect((await listed(desktop, id)).state).toBe("saved"));
    await become(name, [{ state: "parked", reason: "the thread has no run" }]);
    await desktop.must(["mooring", "send", name, "next", "--wait"]);
    expect(await turns(vm, id)).toEqual(["first", "unheard", "next"]);
  });

  test.each([
    { turn: "finished", expected: { state: "done", reason: null } },
    { turn: "did not finish", expected: { state: "doubt", reason: "it arrived, but its turn was cut off" } },
  ] as const)("by its keeper's death after its Enter is settled from a turn that $turn", async ({ turn, expected }) => {
    const { vm, desktop } = fleet;
    const { id, name } = await leftAfter("", "READY");
    await desktop.must(["mooring", "send", name, `hold until ~/${id}`]);
    await become(name, [{ state: "sent" }]);
    const { keeper_pid } = await record(vm, (await listed(desktop, id)).run?.id ?? "");
    await vm.kill(keeper_pid, "SIGSTOP");
    if (turn === "finished") {
      await vm.write(id, "");
      await eventually(async () => expect(await desktop.must(["mooring", "show", name])).toContain("GOT[hold"));
    }
    await vm.kill(keeper_pid);
    await become(name, [expected]);
  });

  test("by a reboot during its turn is in doubt", async () => {
    const { id, name } = await leftAfter("", "READY");
    await fleet.desktop.must(["mooring", "send", name, `hold until ~/${id}`]);
    await become(name, [{ state: "sent" }]);
    await fleet.vm.reboot();
    await become(name, [{ state: "doubt", reason: "it arrived, but its turn was cut off" }]);
  });

  test.each([
    { keys: "half a thought", shows: "thought", reason: "the input box holds a draft" },
    { keys: "/print nothing to type into\r", shows: "into>", reason: "no input box is on the screen" },
  ])("is not begun while $reason, and send says so", async ({ keys, shows, reason }) => {
    const { vm, desktop } = fleet;
    const { id, name } = await leftAfter(keys, shows);
    await desktop.must(["mooring", "send", name, "one"]);
    await become(name, [{ state: "parked", reason }]);
    expect((await desktop.mooring(["send", name, "two"])).stderr).toContain(`Parked, because ${reason}.`);
    expect(await desktop.must(["mooring", "send", name, "--list"])).toMatch(new RegExp(`parked +${reason} `));
    const typed = (await journal(vm, "input")).filter(({ thread }) => thread === id);
    expect(typed.map(({ bytes }) => bytes).join("")).toBe(keys);
  });

  test("is typed after more output than the keeper keeps", async () => {
    const { name } = await leftAfter("/flood 3000000\r", "FLOODED");
    expect(await fleet.desktop.must(["mooring", "send", name, "still here", "--wait"])).toContain("GOT[still here]");
  });

  test("is warned of if the run's keeper is of the release that types blind", async () => {
    const old = await releasedClient(lab, "old");
    const name = `vm1:${await fleet.vm.seed("claude", "app", "first")}`;
    await old.must(["mooring", "resume", name, "--detach"]);
    expect(await fleet.desktop.mooring(["send", name, "blind", "--wait"])).toMatchObject({
      status: 0,
      stdout: "GOT[blind] SEEN[]\n",
      stderr: expect.stringMatching(/warning: .*without looking/),
    });
    await old.must(["mooring", "stop", name]);
    await fleet.desktop.must(["mooring", "resume", name, "--detach"]);
    expect((await fleet.desktop.mooring(["send", name, "checked", "--wait"])).stderr).toBe("");
    expect((await old.json(["send", name, "--list"])).prompts).toMatchObject([{ state: "done" }, { state: "done" }]);
  });
});
