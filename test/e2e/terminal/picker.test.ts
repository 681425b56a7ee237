import { beforeAll, expect, test } from "vitest";
import {
  describeLab,
  eventually,
  type Host,
  journal,
  type Machine,
  standIn,
  type Terminal,
} from "../../support/lab/index.js";

const [DOWN, ESCAPE, WATCH, TAKE_OVER, DELETE, REFRESH] = ["\x1b[B", "\x1b", "\x0f", "\x14", "\x18", "\x12"];

describeLab("the picker", (lab) => {
  let laptop: Machine;
  let desktop: Machine;
  let vm: Host;
  let asking: string;

  beforeAll(async () => {
    [laptop, desktop] = [await lab.client("laptop"), await lab.client("desktop")];
    vm = await lab.host("vm1", { harnesses: [standIn] });
    asking = await vm.seed("claude", "app", "Oldest thread");
    await laptop.must(["mooring", "resume", `vm1:${asking}`, "--detach", "--", "/wait ~/never"]);
    for (const title of ["Upgrade the parser", "Fix the upload"]) await vm.seed("claude", "app", title);
    await laptop.must("mooring host add vm1");
    await eventually(async () => expect(await laptop.must("mooring ls")).toMatch(/ waiting .* Oldest thread/));
  });

  async function open(args: string[] = [], env = {}): Promise<Terminal> {
    const picker = laptop.terminal(["mooring", ...args], { rows: 24, cols: 100, env });
    await picker.waitFor(/ \d+\/\d+$/m);
    return picker;
  }

  async function choose(words: string, key: string, args?: string[]): Promise<Terminal> {
    const picker = await open(args);
    picker.type(words);
    await picker.waitFor(/ 1\/\d+$/m);
    picker.type(key);
    return picker;
  }

  test("puts a waiting agent first, previews its screen or a saved thread's end, and leaves cleanly", async () => {
    const picker = await open([], { NO_COLOR: "1" });
    await picker.waitFor(/^> waiting +Oldest thread .*\n {2}saved +Fix the upload .*\n {2}saved +Upgrade the parser /m);
    await picker.waitFor("WAITING");
    picker.type(DOWN);
    await picker.waitFor("GOT[Fix the upload]");
    picker.type(DOWN);
    await picker.waitFor(/^> saved +Upgrade/m);
    picker.type(ESCAPE);
    expect(await picker.exit()).toBe(0);
    expect(picker.raw()).not.toMatch(/\x1b\[3\dm/);
    expect([picker.screen(), picker.modes().alternateScreen, picker.process.ttyRestored]).toEqual(["", false, true]);
  });

  test("Enter resumes the thread that the filter left, with the options given to resume", async () => {
    const picker = await choose("PARSER upg", "\r", ["resume", "--", "--model", "small"]);
    await picker.waitFor("READY");
    picker.type("hello\r");
    await picker.waitFor("GOT[hello]");
    expect((await journal(vm, "start")).at(-1)?.argv).toContain("small");
    picker.type("/exit\r");
    expect(await picker.exit()).toBe(0);
  });

  test("one key watches a run that another client controls, and one takes it over", async () => {
    const owner = desktop.terminal(["mooring", "resume", `vm1:${asking}`]);
    await owner.waitFor("WAITING");
    const watcher = await choose("oldest", WATCH);
    await eventually(() => expect(watcher.screen()).toMatch(/^READY/));
    watcher.type("q");
    expect(await watcher.exit()).toBe(0);
    expect(owner.process.status).toBeUndefined();
    const taker = await choose("oldest", TAKE_OVER);
    expect(await owner.exit()).toBe(3);
    await eventually(() => expect(taker.screen()).toMatch(/^READY/));
    taker.type("\x1c");
    expect(await taker.exit()).toBe(0);
  });

  test("the delete key asks first, and a pasted newline chooses nothing", async () => {
    const id = await vm.seed("claude", "app", "Doomed");
    const picker = await open();
    picker.paste("doomed\r");
    await picker.waitFor(/ 1\/\d+$/m);
    picker.type(DELETE);
    await picker.waitFor("to the trash?");
    picker.type("y\r");
    expect(await picker.exit()).toBe(0);
    expect(await laptop.must("mooring trash ls --json")).toContain(id);
  });

  test("shows cached rows while a host is silent, says so, and refreshes once it answers", async () => {
    await lab.cut(laptop, vm);
    const picker = laptop.terminal(["mooring", "--connect-timeout", "10m"]);
    expect(await picker.waitFor("Fix the upload")).toContain("asking hosts");
    picker.type("\x03");
    expect(await picker.exit()).toBe(0);

    const impatient = laptop.terminal(["mooring", "--connect-timeout=3s"]);
    await impatient.waitFor(/\d · vm1 unreachable/);
    await vm.seed("claude", "app", "Made meanwhile");
    await lab.heal(laptop, vm);
    await eventually(() => {
      impatient.type(REFRESH);
      return impatient.screen().includes("Made meanwhile");
    });
  });

  test("gives way to a listing without a terminal, or with a listing's options", async () => {
    expect(await laptop.must("mooring")).toMatch(/^ID +HOST/);
    await laptop.terminal(["mooring", "--live"]).waitFor(/^ID +HOST/);
    const filters = ["--harness", "claude", "--dir", "app", "--since", "7d", "--limit", "1"];
    expect((await laptop.json(filters)).threads).toHaveLength(1);
    expect((await laptop.json(["resume"])).error.code).toBe("bad_usage");
  });
});
