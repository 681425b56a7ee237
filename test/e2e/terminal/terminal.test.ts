import { beforeAll, describe, expect, test } from "vitest";
import {
  describeLab,
  eventually,
  type Host,
  journal,
  type Machine,
  standIn,
  type Terminal,
} from "../../support/lab/index.js";

const DETACH = "\x1c";

describeLab("a terminal joined to a run", (lab) => {
  let laptop: Machine;
  let desktop: Machine;
  let vm: Host;
  let untouched: ReturnType<Terminal["modes"]>;

  beforeAll(async () => {
    [laptop, desktop, vm] = [
      await lab.client("laptop"),
      await lab.client("desktop"),
      await lab.host("vm1", { harnesses: [standIn] }),
    ];
    untouched = laptop.terminal(["true"]).modes();
  });

  async function start(options?: Parameters<Machine["terminal"]>[1], client = laptop) {
    const terminal = client.terminal(["mooring", "new", "claude", "--host", "vm1"], options);
    const id = /READY (\S+)/.exec(await terminal.waitFor(/READY \S{36}/))?.[1] ?? "";
    return { terminal, id, ref: `vm1:${id}` };
  }

  async function typedInto(id: string): Promise<string> {
    const entries = (await journal(vm, "input")).filter(({ thread }) => thread === id);
    return entries.map(({ bytes }) => bytes).join("");
  }

  async function startWithModes(client = laptop) {
    const run = await start({}, client);
    run.terminal.type("/modes\r");
    await run.terminal.waitFor("MODES");
    expect(run.terminal.modes()).toMatchObject({ alternateScreen: true, mouseTrackingMode: "drag" });
    return run;
  }

  function expectClean(terminal: Terminal): void {
    expect(terminal.modes()).toEqual(untouched);
    const afterModes = terminal.raw().slice(terminal.raw().indexOf("MODES"));
    for (const undo of ["\x1b[<1u", "\x1b[?1006l", "\x1b[?25h"]) expect(afterModes).toContain(undo);
    expect(terminal.process.ttyRestored).toBe(true);
  }

  describe("is left clean", () => {
    const waysOut: [string, number, (terminal: Terminal, ref: string) => unknown][] = [
      ["Ctrl-\\", 0, (terminal) => terminal.type(DETACH)],
      ["the harness failing", 1, (terminal) => terminal.type("/exit 7\r")],
      ["a takeover", 3, (_, ref) => desktop.must(["mooring", "takeover", ref, "--detach"])],
      ["TERM", 143, (terminal) => terminal.signal("SIGTERM")],
      ["HUP", 129, (terminal) => terminal.signal("SIGHUP")],
      ["INT", 130, (terminal) => terminal.signal("SIGINT")],
    ];

    test.each(waysOut)("after %s, with status %i", async (_, status, leave) => {
      const { terminal, ref } = await startWithModes();
      await leave(terminal, ref);
      expect(await terminal.exit()).toBe(status);
      expectClean(terminal);
    });

    test("after the keeper is killed", async () => {
      const { terminal, id } = await startWithModes();
      const [harness] = await vm.processes(new RegExp(`(stand_in\\.py|/claude) .*${id}`));
      await vm.kill(harness?.ppid ?? Number.NaN);
      expect(await terminal.exit()).toBe(1);
      expectClean(terminal);
    });
  });

  test("comes back to the scrollback, screen and modes, and repeats no query or clipboard write", async () => {
    const { terminal, id, ref } = await start({ rows: 10, cols: 60 });
    terminal.type("/print \\x1b[c\\x1b]52;c;c2VjcmV0\\x07one\\ntwo\\r\\n\r");
    await terminal.waitFor(/^one\n {3}two$/m);
    terminal.type("/flood 1280\r");
    await terminal.waitFor(/FLOODED\n─+\n>/);
    // What `new` itself printed before the run's first line is no part of the run.
    const history = terminal
      .history()
      .replace(/^.*?(?=READY)/s, "")
      .replace(/─+\n>[\n─]*$/, ">");
    terminal.type("/modes\r");
    await terminal.waitFor(/MODES\n─+\n>/);
    const before = { screen: terminal.screen(), modes: terminal.modes() };
    terminal.type(DETACH);
    await terminal.exit();
    const typed = await typedInto(id);

    const again = desktop.terminal(["mooring", "resume", ref], { rows: 10, cols: 60 });
    await eventually(() => expect({ screen: again.screen(), modes: again.modes() }).toEqual(before));
    for (const mode of ["\x1b[>1u", "\x1b[?1006h", "\x1b[?25l"]) expect(again.raw()).toContain(mode);
    expect(again.raw()).not.toContain("\x1b]52");
    const leave = "/print \\x1b[?1049l\r";
    again.type(leave);
    await eventually(() => expect(again.history()).toContain(history));
    expect(await typedInto(id)).toBe(typed + leave);
  });

  test("gives the harness its window's size, on attaching and on resizing", async () => {
    const { terminal, ref } = await start({ rows: 30, cols: 100 });
    terminal.type(DETACH);
    await terminal.exit();
    const smaller = laptop.terminal(["mooring", "resume", ref], { rows: 12, cols: 50 });
    await smaller.waitFor("READY");
    smaller.type("/size\r");
    await smaller.waitFor("SIZE 12x50");
    smaller.resize(20, 70);
    await eventually(async () =>
      expect((await journal(vm, "resize")).map(({ size }) => size)).toContainEqual([20, 70]),
    );
  });

  test("passes on a lone Esc and a pasted Ctrl-\\, and detaches on the kitty encoding in mid-read", async () => {
    const { terminal, id } = await start();
    terminal.type("\x1b");
    await eventually(async () => expect(await typedInto(id)).toBe("\x1b"));
    terminal.paste(`a${DETACH}b`);
    terminal.type("c\x1b[92;133uignored");
    expect(await terminal.exit()).toBe(0);
    await eventually(async () => expect(await typedInto(id)).toBe(`\x1b\x1b[200~a${DETACH}b\x1b[201~c`));
  });

  test("delivers a paste of 1 MiB whole", async () => {
    const { terminal, id } = await start();
    const text = Array.from({ length: 1 << 17 }, (_, at) => `${at} `.padStart(8, "-")).join("");
    terminal.paste(text);
    await terminal.waitFor(`${1 << 20} bytes`);
    expect((await typedInto(id)) === `\x1b[200~${text}\x1b[201~`).toBe(true);
  });

  test("gives the harness a TERM that the host has terminfo for", async () => {
    for (const [TERM, expected] of [
      ["no-such-terminal", "xterm-256color"],
      ["vt100", "vt100"],
    ]) {
      const { id } = await start({ env: { TERM } });
      const harness = (await journal(vm, "start")).find(({ thread }) => thread === id);
      expect((await vm.read(`/proc/${harness?.pid}/environ`)).split("\0")).toContain(`TERM=${expected}`);
    }
  });

  describe("watching", () => {
    test("any number see the run, none can type or resize, and q or Ctrl-C leaves", async () => {
      const { terminal, id, ref } = await start();
      const watchers = [laptop, desktop].map((client) =>
        client.terminal(["mooring", "watch", ref], { rows: 50, cols: 150 }),
      );
      for (const watcher of watchers) {
        await watcher.waitFor("READY");
        watcher.type("intruder\r");
        watcher.resize(45, 140);
      }
      terminal.type("/size\r");
      for (const [at, watcher] of watchers.entries()) {
        await watcher.waitFor("SIZE 40x120");
        watcher.type(at ? "q" : "\x03");
        expect(await watcher.exit()).toBe(0);
      }
      expect(await typedInto(id)).toBe("/size\r");
    });

    test("a watcher follows the run's size, and gets none of its modes or clipboard writes", async () => {
      const { terminal, id, ref } = await start({ rows: 10, cols: 50 });
      const watcher = desktop.terminal(["mooring", "watch", ref]);
      await watcher.waitFor("READY");
      terminal.resize(20, 90);
      await eventually(async () =>
        expect(await journal(vm, "resize")).toContainEqual(expect.objectContaining({ thread: id, size: [20, 90] })),
      );
      terminal.type("/modes\r/print \\x1b]52;c;eA==\\x07\\x1b[18;80Hcorner\r");
      await terminal.waitFor(/^ {79}corner>/m);
      await eventually(() => expect(watcher.screen()).toBe(terminal.screen()));
      expect(watcher.raw()).not.toMatch(/\x1b\]52|\x1b\[\?1002h/);
    });

    test("a frozen watcher and a frozen controller stall nothing, and catch up when they thaw", async () => {
      const { terminal, ref } = await start();
      const watcher = desktop.terminal(["mooring", "watch", ref]);
      await watcher.waitFor("READY");
      terminal.type("/deaf ~/frozen\r/flood 12000000\r");
      await terminal.waitFor("DEAF");
      for (const viewer of [terminal, watcher]) viewer.signal("SIGSTOP");
      await vm.write("frozen", "");
      await eventually(async () => expect(await laptop.must(["mooring", "peek", ref])).toContain("FLOODED"));
      for (const viewer of [terminal, watcher]) viewer.signal("SIGCONT");
      // After a long freeze it has to reconnect first, and keys typed before that are dropped.
      await eventually(() => {
        terminal.type("\x15thawed\r");
        return terminal.screen().includes("GOT[thawed]");
      });
      await watcher.waitFor("GOT[thawed]");
    });

    test("peek prints the screen as plain text, and both commands refuse a thread that is not running", async () => {
      const { terminal, id, ref } = await start();
      terminal.type("hello\r");
      await terminal.waitFor(/SEEN\[]\n─+\n>/);
      expect(await desktop.must(["mooring", "peek", ref])).toBe(terminal.screen());
      expect(await desktop.json(["peek", ref])).toMatchObject({
        thread: { id },
        screen: terminal.screen(),
        rows: 40,
        cols: 120,
      });
      expect((await desktop.json(["watch", ref])).error.code).toBe("bad_usage");
      await desktop.must(["mooring", "stop", ref]);
      expect((await desktop.json(["peek", ref])).error.hint).toContain("mooring resume");
      const watcher = desktop.terminal(["mooring", "watch", ref]);
      await watcher.waitFor("is not running");
    });
  });
});
