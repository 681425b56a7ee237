import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import type { Prompt } from "../../../src/core/prompt.js";
import { expectSameScreens } from "../../support/keeper-screen.js";
import { ask, describeLab, eventually, type Host, type Machine, type Terminal } from "../../support/lab/index.js";
import { listed } from "../../support/runs.js";
import { SLOW } from "../harnesses/table.js";
import { awkwardPrompts, SCREENS } from "./screens.js";

const SIZE = { rows: 30, cols: 100 };
const BLANK = "\u2800";
const [ESCAPE, DETACH, FOCUS_LOST] = ["\x1b", "\x1c", "\x1b[O"];
const DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

vi.setConfig({ testTimeout: 3 * SLOW.timeoutMs });

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(stringsIn) : [];
}

describeLab("typing into every real harness", (lab) => {
  // The tests of one harness share its run, and go in order.
  describe.each(SCREENS.map((row) => ({ ...row, name: row.lab.name })))("$name", (row) => {
    const { name, menus, approval, untrusted } = row;
    let vm: Host;
    let laptop: Machine;
    let id: string;
    const seen: Buffer[] = [];

    const send = async (text: string): Promise<Prompt> =>
      (await laptop.json(["send", `${name}:${id}`, "-"], { input: text })).prompt;
    const prompts = async (): Promise<Prompt[]> => (await laptop.json(["send", `${name}:${id}`, "--list"])).prompts;
    const peek = (thread = id) => laptop.must(["mooring", "peek", `${name}:${thread}`]);
    /** Fails with the screen, which tells most about why. */
    const until = (check: () => Promise<unknown>, options = {}) =>
      eventually(check, options).catch(async (error) => {
        throw new Error(`${error.message}\n${JSON.stringify(error.actual)?.slice(0, 3000)}\n${await peek()}`);
      });
    const becomes = (activity: string) =>
      until(async () => expect((await listed(laptop, id, name)).activity).toBe(activity));
    const lastIs = (expected: Partial<Prompt>) =>
      until(async () => expect((await prompts()).at(-1)).toMatchObject(expected));
    /** The texts of the newest turn's request, which repeats the earlier turns. */
    function heard(): string[] {
      const { body } = vm.mock.requests().findLast(({ tools, wantsTitle }) => tools.length > 1 && !wantsTitle) ?? {};
      return stringsIn(body).map((text) => text.replace(row.wrapping ?? /^/, "").trim());
    }

    /** A person attaches, does something, and leaves. */
    async function visit(act: (terminal: Terminal) => Promise<unknown>): Promise<void> {
      const terminal = laptop.terminal(["mooring", "resume", `${name}:${id}`], SIZE);
      await eventually(() => terminal.modes().bracketedPasteMode && terminal.screen() !== "");
      await act(terminal);
      seen.push(Buffer.from(terminal.raw()));
      terminal.type((terminal.modes().sendFocusMode ? FOCUS_LOST : "") + DETACH);
      expect(await terminal.exit()).toBe(0);
    }

    async function press(terminal: Terminal, keys: string[], closes: string): Promise<void> {
      await terminal.waitFor(closes);
      for (const key of keys) {
        const before = terminal.screen();
        terminal.type(key);
        await until(async () => terminal.screen() !== before);
      }
      await until(async () => expect(terminal.screen()).not.toContain(closes));
    }

    /** The prompt stays parked and off the screen until a person has done away with what is shown. */
    async function expectParked(reason: RegExp, shows: string, ...keys: string[]): Promise<void> {
      const text = `held back by ${Buffer.from(shows).toString("hex")}`;
      await send(text);
      await lastIs({ state: "parked", reason: expect.stringMatching(reason) });
      const screen = await peek();
      expect(screen).toContain(shows);
      expect(screen).not.toContain(text);
      await visit((terminal) => press(terminal, keys, shows));
      await lastIs({ state: "done" });
      expect(heard().filter((one) => one.includes(text))).toEqual([text]);
    }

    beforeAll(async () => {
      vm = await lab.host(name, { harnesses: [row.lab], python: "3.8" });
      laptop = await lab.client(`for-${name}`);
      await laptop.must(["mooring", "host", "add", name]);
      await vm.write("app/README.md", "hello\n");
      await vm.write("app/dot.png", Buffer.from(DOT, "base64"));
      id = await vm.seed(name, "app", "MARK_first");
      await laptop.must(["mooring", "resume", `${name}:${id}`, "--detach"]);
    });
    afterAll(() => vm.powerOff());

    test("awkward prompts reach the model as they were written", async () => {
      const written = awkwardPrompts(vm.path("app"));
      for (const text of written) await send(text);
      await until(async () => expect((await prompts()).at(-1)?.state).toMatch(/done|doubt/), SLOW);
      expect((await prompts()).filter(({ state }) => state !== "done")).toEqual([]);
      const expected = written
        .map((text) => (row.widensTabs ? text.replace("\t", "    ") : text).trim())
        .map((text) => (row.guards?.test(text) ? BLANK + text : text));
      expect(heard().filter((text) => expected.includes(text))).toEqual(expected);
      expect(await vm.exists("app/made-by-a-shell")).toBe(false);
    });

    test("it is working during a turn, and idle after it", async () => {
      const reply = laptop.must(["mooring", "send", `${name}:${id}`, `${ask.hold("turn")} MARK_second`, "--wait"]);
      await becomes("working");
      await lastIs({ state: "sent" });
      vm.mock.release("turn");
      expect(await reply).toBe("SEEN[MARK_first,MARK_second]");
      await becomes("idle");
    });

    test("a draft is neither sent nor erased, wherever the cursor is", async () => {
      await visit(async (terminal) => {
        terminal.paste("my own words");
        await terminal.waitFor("my own words");
        terminal.type("\x01");
      });
      await expectParked(/draft/, "my own words", "\x05\x15");
    });

    test.each(Object.entries(menus))("%s opens a menu, which is left for a person", async (command, shows) => {
      await send(command);
      await until(async () => expect(await peek()).toContain(shows));
      await expectParked(/waiting for a person/, shows, ESCAPE, ...(command === row.searches ? [ESCAPE] : []));
    });

    if (approval) {
      test("it waits at a question, which a prompt does not answer", async () => {
        await send(approval.prompt);
        await becomes("waiting");
        await expectParked(/waiting for a person/, approval.shows, approval.decline ?? ESCAPE);
      });
    }

    test("the keeper's screen is that of xterm.js", async () => {
      const inParts = (bytes: Buffer) =>
        [0, 1, 2, 3].map((n) => bytes.subarray((n * bytes.length) >> 2, ((n + 1) * bytes.length) >> 2));
      await expectSameScreens(
        vm,
        seen.map((bytes) => ({ ...SIZE, chunks: inParts(bytes) })),
      );
    });

    if (untrusted) {
      test("it waits in a folder that it does not trust", async () => {
        await vm.must("git init -q strange");
        const { thread } = await laptop.json(["new", name, "--host", name, "--dir", "strange", "--detach"]);
        await eventually(async () => {
          const { threads } = await laptop.json(["ls", name, "--dir", vm.path("strange")]);
          expect(threads, await peek(thread.run.id)).toMatchObject([{ state: "running", activity: "waiting" }]);
        });
        expect(await peek(thread.run.id)).toContain(untrusted);
      });
    }
  });
});
