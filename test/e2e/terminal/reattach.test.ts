import { beforeAll, expect, test } from "vitest";
import { ask, describeLab, eventually, type Host, type Machine, type Terminal } from "../../support/lab/index.js";

const DETACH = "\x1c";
const SIZE = { rows: 30, cols: 100 };
const NOTICE = "link lost, reconnecting";

/** What the emulator does not follow by itself: the last word on each of these is the one in force. */
function otherModes(terminal: Terminal) {
  const last = (pattern: RegExp) => terminal.raw().match(pattern)?.at(-1);
  return {
    kittyKeys: last(/\x1b\[[<>]\d*u/g),
    sgrMouse: last(/\x1b\[\?1006[hl]/g)?.endsWith("h") ?? false,
    cursorHidden: last(/\x1b\[\?25[hl]/g)?.endsWith("l") ?? false,
  };
}

function stateOf(terminal: Terminal) {
  const { cursorX, cursorY, baseY } = terminal.emulator.buffer.active;
  const cursorLine = terminal.emulator.buffer.active.getLine(baseY + cursorY);
  return {
    screen: terminal.screen(),
    beforeCursor: cursorLine?.translateToString(false, 0, cursorX),
    modes: { ...terminal.modes(), ...otherModes(terminal) },
  };
}

/** Harnesses show hints that come and go with time. The conversation, the draft, the cursor and the modes stay. */
function withoutHints({ screen, ...rest }: ReturnType<typeof stateOf>) {
  return { lines: screen.match(/^[❯›●•].*(MARK_|draft).*$/gm), ...rest };
}

describeLab("reattaching to real harnesses", (lab) => {
  let laptop: Machine;
  let desktop: Machine;
  let vm: Host;

  beforeAll(async () => {
    [laptop, desktop, vm] = [await lab.client("laptop"), await lab.client("desktop"), await lab.host("vm1")];
  });

  async function open(harness: string, directory: string, args: string[] = []) {
    const ref = `vm1:${await vm.seed(harness, directory, "MARK_first")}`;
    const terminal = laptop.terminal(["mooring", "resume", ref, ...args], SIZE);
    await terminal.waitFor("SEEN[MARK_first]");
    return { ref, terminal };
  }

  test.each([
    { name: "Claude Code", harness: "claude", args: [], alternateScreen: true },
    {
      name: "inline Claude Code",
      harness: "claude",
      args: ["--", "--settings", '{"tui":"default"}'],
      alternateScreen: false,
    },
    { name: "Codex", harness: "codex", args: [], alternateScreen: true },
    { name: "inline Codex", harness: "codex", args: ["--", "--no-alt-screen"], alternateScreen: false },
  ])(
    "$name has the same screen and modes after a reattach, and survives Ctrl-Z",
    async ({ name, harness, args, alternateScreen }) => {
      const { ref, terminal } = await open(harness, name, args);
      await terminal.submit("MARK_second");
      await terminal.waitFor("SEEN[MARK_first,MARK_second]");
      terminal.paste("an unsent draft 日本語");
      await terminal.waitFor("an unsent draft");

      const before = await eventually(() => {
        const state = stateOf(terminal);
        // A frame that is half drawn has modes of its own.
        expect(state.modes).toMatchObject({ synchronizedOutputMode: false, cursorHidden: harness === "claude" });
        expect(state.beforeCursor).toContain("日本語");
        return state;
      });
      // It sees all that the harness draws from here on, and so is the measure of every row.
      const watcher = desktop.terminal(["mooring", "watch", ref], { rows: 40, cols: 130 });
      await eventually(() => expect(watcher.screen()).toBe(terminal.screen()));
      expect(before.modes).toMatchObject({ bracketedPasteMode: true, sendFocusMode: true, alternateScreen });

      terminal.type(DETACH);
      expect(await terminal.exit()).toBe(0);
      const again = desktop.terminal(["mooring", "resume", ref], SIZE);
      await eventually(() => {
        expect(withoutHints(stateOf(again))).toEqual(withoutHints(before));
        expect(again.screen()).toBe(watcher.screen());
      });

      const written = again.raw().length;
      again.type("\x1a");
      // Going into the background and coming back, a harness switches its modes off and on again.
      await eventually(() => /\x1b\[\?2004l.*\x1b\[\?2004h/s.test(again.raw().slice(written)));
      // Codex discards its unread input a moment after that, so press a key until one arrives.
      await eventually(() => {
        again.type("x");
        expect(again.screen()).toMatch(/日本語 ?x/);
      });
      await again.submit(" MARK_third");
      await again.waitFor("SEEN[MARK_first,MARK_second,MARK_third]");
      await laptop.must(["mooring", "stop", ref]);
    },
  );

  test("a link cut in mid-turn comes back with no key, and Ctrl-\\ works while it is down", async () => {
    const [claude, codex, leaver] = [
      await open("claude", "cut"),
      await open("codex", "cut"),
      await open("claude", "cut"),
    ];
    for (const [at, { terminal }] of [claude, codex].entries()) {
      await terminal.submit(`${ask.hold("cut")} MARK_cut${at}`);
      await vm.mock.waitForRequest(`MARK_cut${at}`);
    }
    await lab.cut(laptop, vm);
    vm.mock.release("cut");
    for (const { terminal } of [claude, codex, leaver]) await terminal.waitFor(NOTICE);
    leaver.terminal.type(DETACH);
    expect(await leaver.terminal.exit()).toBe(0);
    expect([leaver.terminal.modes().bracketedPasteMode, leaver.terminal.process.ttyRestored]).toEqual([false, true]);
    claude.terminal.type("lost keys\r");
    expect(await desktop.must(["mooring", "wait", claude.ref])).toMatch(/^idle/);

    await lab.heal(laptop, vm);
    for (const [at, { terminal }] of [claude, codex].entries()) {
      expect(await terminal.waitFor(`SEEN[MARK_first,MARK_cut${at}]`)).not.toContain(NOTICE);
      await terminal.submit("MARK_after");
      await terminal.waitFor(`SEEN[MARK_first,MARK_cut${at},MARK_after]`);
    }
    expect(JSON.stringify(vm.mock.requests().map(({ prompts }) => prompts))).not.toContain("lost keys");
  });
});
