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
import { refusal } from "../../support/runs.js";
import { KEYS, listenTo, select } from "./support.js";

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
  });

  async function open(args: string[] = [], env = {}): Promise<Terminal> {
    const picker = laptop.terminal(["mooring", ...args], { rows: 24, cols: 100, env });
    await picker.waitFor(/^>.* {2}\d waiting · \d/);
    return picker;
  }

  async function leave(picker: Terminal): Promise<void> {
    picker.type("\x03");
    expect(await picker.exit()).toBe(0);
    expect([picker.modes().alternateScreen, picker.process.ttyRestored]).toEqual([false, true]);
  }

  test("puts a waiting agent first, previews its screen or a saved thread's end, has help, and leaves cleanly", async () => {
    const picker = await open([], { NO_COLOR: "1" });
    await picker.waitFor(/^> waiting +Oldest thread .*\n {2}saved +Fix the upload .*\n {2}saved +Upgrade the parser /m);
    await picker.waitFor("WAITING");
    picker.type(KEYS.down);
    await picker.waitFor("GOT[Fix the upload]");
    picker.type("?");
    await picker.waitFor(/\^Y +answer its question/);
    picker.type(`q${KEYS.down}`);
    await picker.waitFor(/^> saved +Upgrade/m);
    picker.type(KEYS.escape);
    expect(await picker.exit()).toBe(0);
    expect(picker.raw()).not.toMatch(/\x1b\[3\dm/);
    expect([picker.screen(), picker.modes().alternateScreen, picker.process.ttyRestored]).toEqual(["", false, true]);
  });

  test("resume with no thread is one choice, with the options given to resume", async () => {
    const picker = await open(["resume", "--", "--model", "small"]);
    await select(picker, "PARSER upg");
    picker.type("\r");
    await picker.waitFor("READY");
    picker.type("hello\r");
    await picker.waitFor("GOT[hello]");
    expect((await journal(vm, "start")).at(-1)?.argv).toContain("small");
    picker.type("/exit\r");
    expect(await picker.exit()).toBe(0);
  });

  test("a refusal, a watch, a takeover and a shell each come back to it", async () => {
    const picker = await open();
    const owner = desktop.terminal(["mooring", "resume", `vm1:${asking}`]);
    await picker.waitFor("controlled by dev@desktop");
    picker.type("\r");
    await picker.waitFor(/is controlled by dev@desktop .*\n +\^O watch +\^T take over/);
    picker.type(KEYS.watch);
    await picker.waitFor(/^READY/);
    picker.type("q");
    await picker.waitFor("? help");
    expect(owner.process.status).toBeUndefined();
    picker.type(KEYS.takeOver);
    expect(await owner.exit()).toBe(3);
    await picker.waitFor(/^READY/);
    picker.type(KEYS.detach);
    await picker.waitFor(/^> waiting +Oldest/m);
    picker.type(KEYS.shell);
    await picker.waitFor("~/app$");
    picker.type("exit\r");
    await picker.waitFor("? help");
    await leave(picker);
  });

  test("text that no title has searches the conversations, and so does search --pick", async () => {
    const picker = await open();
    picker.type("hello");
    await picker.waitFor(/1 found\n> \w+ +Upgrade the parser.*you +«hello»/s);
    await leave(picker);
    const found = await open(["search", "upload", "--pick"]);
    await found.waitFor(/^> upload .*1 found\n> saved +Fix the upload.*«upload»/s);
    await leave(found);
    expect(await refusal(laptop, ["search", "upload", "--pick"])).toMatchObject({ status: 2 });
  });

  test("names and pins a row, and deletes the marked ones after asking; a pasted newline chooses nothing", async () => {
    const ids = [await vm.seed("claude", "app", "Doomed one"), await vm.seed("claude", "app", "Doomed two")];
    const picker = await open();
    await select(picker, "parser");
    picker.type(`${KEYS.rename}grammar\r`);
    await picker.waitFor(/^> \w+ +grammar: Upgrade/m);
    picker.type(KEYS.pin);
    await picker.waitFor(/^> \w+ +\* grammar: Upgrade/m);
    picker.type(KEYS.erase);
    picker.paste("doomed\r");
    await picker.waitFor(/ 2\/\d+$/m);
    picker.type(`\t\t${KEYS.delete}`);
    await picker.waitFor("to the trash?");
    picker.type("y\r");
    await picker.waitFor(/ 0 found\n.*in the trash.*\? help/s);
    const trash = await laptop.must("mooring trash ls --json");
    for (const id of ids) expect(trash).toContain(id);
    await leave(picker);
  });

  test("a plain resume counts the others in its title, rings for a new one, and two keys go there", async () => {
    const [quiet, other] = [await vm.seed("claude", "app", "Quiet"), await vm.seed("claude", "app", "Other")];
    const terminal = laptop.terminal(["mooring", "resume", `vm1:${quiet}`]);
    const heard = listenTo(terminal);
    await eventually(() => expect(heard).toEqual({ title: "[1 waiting] Quiet", bells: 0 }));
    const before = terminal.screen();
    await desktop.must(["mooring", "resume", `vm1:${other}`, "--detach", "--", "/wait ~/go"]);
    await eventually(() => expect(heard).toEqual({ title: "[2 waiting] Quiet", bells: 1 }));
    expect(terminal.screen()).toBe(before);
    terminal.type(KEYS.detach + KEYS.detach);
    await terminal.waitFor(`READY ${asking}`);
    await eventually(() => expect(heard.title).toMatch(/^\[1 waiting\] Oldest/));
    terminal.type(KEYS.detach);
    expect(await terminal.exit()).toBe(0);
    expect(terminal.screen()).toContain("1 other agent waits");
    expect((await laptop.json(["resume", "--next", "--detach"])).thread.id).toBe(asking);
  });

  test("with alerts off, neither the title nor the bell is touched, and two keys still go on", async () => {
    await laptop.write(".config/mooring/config.toml", "[terminal]\nalerts = false\n");
    const picker = await open();
    const heard = listenTo(picker);
    await select(picker, "quiet");
    picker.type("\r");
    await picker.waitFor(/^READY/);
    picker.type(KEYS.detach + KEYS.detach);
    await picker.waitFor(new RegExp(`^READY ${asking}`));
    expect(heard).toEqual({ title: "", bells: 0 });
    picker.type(KEYS.detach);
    await picker.waitFor(/^> waiting +Oldest/m);
    await vm.must("touch go never");
    await eventually(() => expect(picker.screen()).not.toMatch(/\d waiting|^. ?waiting/m));
    await leave(picker);
    expect(await refusal(laptop, ["resume", "--next", "--detach"])).toMatchObject({ status: 4, code: "not_found" });
  });

  test("shows cached rows while a host is silent, says that it is away, and catches up with no key", async () => {
    await lab.cut(laptop, vm);
    const picker = laptop.terminal(["mooring", "--connect-timeout", "10m"]);
    expect(await picker.waitFor("Fix the upload")).toContain("asking hosts");
    await leave(picker);

    const impatient = laptop.terminal(["mooring", "--connect-timeout=3s"]);
    await impatient.waitFor(/^ {2}away .*^vm1 is away/ms);
    await vm.seed("claude", "app", "Made meanwhile");
    await lab.heal(laptop, vm);
    expect(await impatient.waitFor("Made meanwhile")).not.toContain("away");
  });

  test("gives way to a listing without a terminal, or with a listing's options", async () => {
    expect(await laptop.must("mooring")).toMatch(/^ID +/);
    await laptop.terminal(["mooring", "--live"]).waitFor(/^ID +/);
    const filters = ["--harness", "claude", "--dir", "app", "--since", "7d", "--limit", "1"];
    expect((await laptop.json(filters)).threads).toHaveLength(1);
    expect((await laptop.json(["resume"])).error.code).toBe("bad_usage");
  });
});
