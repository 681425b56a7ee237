import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import type { Prompt } from "../../../src/core/prompt.js";
import type { Question } from "../../../src/core/question.js";
import { expectSameScreens } from "../../support/keeper-screen.js";
import {
  ask,
  canInstall,
  describeLab,
  eventually,
  type Host,
  type Machine,
  type Terminal,
} from "../../support/lab/index.js";
import { Resident } from "../../support/resident/index.js";
import { STATE } from "../../support/runs.js";
import { isBrief, SLOW } from "../harnesses/table.js";
import { awkwardPrompts, DOOMED, SCREENS } from "./screens.js";

const SIZE = { rows: 30, cols: 100 };
const BLANK = "\u2800";
const [ESCAPE, DETACH, FOCUS_LOST, DOWN] = ["\x1b", "\x1c", "\x1b[O", "\x1b[B"];
const DRAFT = "my own words";
const FIRST = "!touch made-by-a-shell MARK_first";
const DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

vi.setConfig({ testTimeout: 3 * SLOW.timeoutMs });

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value ? Object.values(value).flatMap(stringsIn) : [];
}

/** As when the person's window goes to the background. */
function loseFocus(terminal: Terminal): void {
  if (terminal.modes().sendFocusMode) terminal.type(FOCUS_LOST);
}

const ROWS = SCREENS.map((row) => ({ ...row, name: row.lab.name })).filter(
  ({ name }) => canInstall(name) && !isBrief(name),
);

describeLab("typing into every real harness", (lab) => {
  let laptop: Machine;
  let resident: Resident;
  beforeAll(async () => {
    laptop = await lab.client("laptop");
    resident = new Resident(laptop);
  });

  // The tests of one harness share its run, and go in order.
  describe.each(ROWS)("$name", (row) => {
    const { name, approval, untrusted, leaves } = row;
    const menus = Object.entries(row.menus);
    let vm: Host;
    let id: string;
    const seen: Buffer[] = [];

    const send = (text: string) => resident.must("send", `${name}:${id}`, text, {});
    const prompts = () => resident.prompts(`${name}:${id}`);
    const peek = (thread = id) => resident.peek(`${name}:${thread}`);
    const listed = async () => (await resident.threads(name)).find((thread) => thread.id === id);
    /** Fails with the screen, which tells most about why. */
    const until = (check: () => Promise<unknown>, options = {}) =>
      eventually(check, options).catch(async (error) => {
        throw new Error(
          `${error.message}\n${JSON.stringify(error.actual)?.slice(0, 3000)}\n${await peek().catch(String)}`,
        );
      });
    const becomes = (activity: string) => until(async () => expect((await listed())?.activity).toBe(activity));
    const lastIs = (expected: Partial<Prompt>) =>
      until(async () => expect((await prompts()).at(-1)).toMatchObject(expected));
    /** The texts of the newest turn's request. Qwen Code's side requests have few tools, or only the later turns. */
    function heard(): string[] {
      const requests = vm.mock
        .requests()
        .filter(({ marks, wantsTitle }) => marks.includes("MARK_first") && !wantsTitle);
      const mostTools = Math.max(...requests.map(({ tools }) => tools.length));
      const { body } = requests.findLast(({ tools }) => tools.length > mostTools / 2) ?? {};
      return stringsIn({ ...body, tools: [] }).map((text) => text.replace(row.wrapping ?? /^/, "").trim());
    }

    /** Answers the question that shows these words with the choice that has this label, and gives the question. */
    async function answer(shows: string, label: RegExp, thread = id): Promise<Question> {
      const question = await questionWith(shows, thread);
      const choice = question.choices.find((one) => label.test(one.label));
      const outcome = await resident.call("answer", `${name}:${thread}`, question.id, choice?.key);
      expect(outcome, `${outcome.message}\n${await peek(thread).catch(String)}`).toMatchObject({ choice });
      return question;
    }

    function questionWith(shows: string, thread = id): Promise<Question> {
      return eventually(async () => {
        const question = await resident.must("question", `${name}:${thread}`);
        expect(JSON.stringify(question), await peek(thread)).toContain(shows);
        return question;
      }, SLOW);
    }

    /** A person attaches, does something, and leaves. */
    async function visit(act: (terminal: Terminal) => Promise<unknown>): Promise<void> {
      const terminal = laptop.terminal(["mooring", "resume", `${name}:${id}`], SIZE);
      await eventually(() => terminal.modes().bracketedPasteMode && terminal.screen() !== "");
      await act(terminal);
      // The keeper does not wrap a row with Devanagari or joined emoji, and drops a zero-width space that stands alone.
      seen.push(Buffer.from(terminal.raw().replace(/\p{Script=Devanagari}|\u200b|\u200d/gu, "")));
      loseFocus(terminal);
      terminal.type(DETACH);
      expect(await terminal.exit()).toBe(0);
    }

    /** Sends a slash command, or has a person press keys. */
    async function invoke(command: string, hasActed: (screen: string) => boolean, run = id): Promise<void> {
      const acted = () => until(async () => hasActed(await peek(run)));
      if (command.startsWith("/")) await send(command).then(acted);
      else
        await visit((terminal) => {
          terminal.type(command);
          return acted();
        });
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
      // After a person's keys, a text of two lines is typed only once a short one has shown the box to be empty.
      const text = `held back by ${Buffer.from(shows).toString("hex")}${shows === DRAFT ? "\nfor a while" : ""}`;
      await send(text);
      await lastIs({ state: "parked", reason: expect.stringMatching(reason) });
      const screen = await peek();
      expect(screen).toContain(shows);
      expect(screen).not.toContain(text.split("\n")[0]);
      await visit((terminal) => press(terminal, keys, shows));
      await lastIs({ state: "done" });
      expect(heard().filter((one) => one.includes(text))).toEqual([text]);
    }

    beforeAll(async () => {
      vm = await lab.host(name, { harnesses: [row.lab], python: "3.8" });
      await vm.write("app/README.md", "hello\n");
      await vm.write("app/dot.png", Buffer.from(DOT, "base64"));
      await vm.prepare("app");
    });
    afterAll(() => vm.powerOff());

    test("a first prompt is no shell command", async () => {
      await laptop.must(["mooring", "new", name, "--host", name, "--dir", "app", "--detach", "--prompt", FIRST]);
      id = await eventually(async () => (await resident.threads(name))[0]?.id ?? null, SLOW);
      await resident.replySaved(`${name}:${id}`, "SEEN[MARK_first]", SLOW);
      expect(heard().map((text) => text.replace(BLANK, ""))).toContain(FIRST);
      expect(await vm.exists("app/made-by-a-shell")).toBe(false);
    });

    if (name === "gemini") {
      test("a prompt waits until it has loaded its thread, though its box comes sooner", async () => {
        await laptop.must(["mooring", "stop", `${name}:${id}`]);
        await laptop.must(["mooring", "resume", `${name}:${id}`, "--detach"]);
        expect(await laptop.must(["mooring", "send", `${name}:${id}`, "early", "--wait"])).toBe("SEEN[MARK_first]");
      });
    }

    test("awkward prompts reach the model as they were written", async () => {
      const written = [...awkwardPrompts(vm.path("app")), ...(row.morePrompts ?? [])];
      for (const text of written) await send(text);
      for (let left = written.length; left > 0; ) {
        const before = left;
        await until(async () => {
          left = (await prompts()).filter(({ state }) => state !== "done" && state !== "doubt").length;
          expect(left).toBeLessThan(before);
        }, SLOW);
      }
      expect((await prompts()).filter(({ state }) => state !== "done")).toEqual([]);
      const expected = written
        .map((text) => (row.widensTabs ? text.replace("\t", "    ") : text).trim())
        .map((text) => row.changes?.(text) ?? text)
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

    test("a prompt that its keeper did not see to the end is looked up in the transcript", async () => {
      const folder = `${STATE}/run/prompts/*`;
      await vm.must(`last=$(ls ${folder}/*.done | tail -1); mv "$last" "\${last%done}sending"`);
      const cutOff = { state: "doubt", reason: "it arrived, but its turn was cut off" };
      expect((await prompts()).at(-1)).toMatchObject(row.recordsEnds ? { state: "done" } : cutOff);
    });

    test("a draft is neither sent nor erased, wherever the cursor is", async () => {
      await visit(async (terminal) => {
        terminal.paste(DRAFT);
        await terminal.waitFor(DRAFT);
        terminal.type("\x01");
        loseFocus(terminal);
        await becomes("idle");
      });
      await expectParked(/draft/, DRAFT, "\x05\x15");
    });

    test.each(menus)("%j opens a menu, which is left for a person", async (command, shows) => {
      await invoke(command, (screen) => screen.includes(shows));
      await becomes("waiting");
      expect(await resident.must("question", `${name}:${id}`)).toBeNull();
      await expectParked(/waiting for a person/, shows, ESCAPE, ...(command === row.searches ? [ESCAPE] : []));
    });

    if (approval) {
      test("it waits at a question, which only an answer to that very occurrence answers, and no prompt", async () => {
        await vm.must(["mkdir", DOOMED]);
        await send(`${approval.prompt} ${approval.prompt}`);
        await becomes("waiting");
        const first = await answer(approval.shows, approval.yes);
        await until(async () => !(await vm.exists(DOOMED)));
        const second = await questionWith(approval.shows);
        expect(second.id).not.toBe(first.id);
        expect(await resident.call("answer", `${name}:${id}`, first.id, "1")).toMatchObject({ code: "refused" });
        await expectParked(/waiting for a person/, approval.shows, ...(approval.decline ?? [ESCAPE]));
      });

      if (process.env.ALL_HARNESSES) {
        test("a question outlasts a resize but no key, and is declined", async () => {
          await vm.must(["mkdir", DOOMED]);
          await send(approval.prompt);
          const question = await questionWith(approval.shows);
          await visit(async (terminal) => {
            terminal.resize(34, 90);
            await terminal.waitFor(approval.shows);
            expect((await questionWith(approval.shows)).id).toBe(question.id);
            terminal.type(DOWN);
          });
          seen.pop();
          expect((await answer(approval.shows, approval.no)).id).not.toBe(question.id);
          if (approval.asksWhy) await answer("no reason", /no reason/);
          await becomes("idle");
          expect(await vm.exists(DOOMED)).toBe(true);
        });
      }
    }

    if (name === "claude") {
      test("the model's own question offers its options, and no field for text", async () => {
        const options = ["Red", "Blue"].map((label) => ({ label, description: `as ${label}` }));
        const questions = [{ question: "Pick a colour", header: "Colour", multiSelect: false, options }];
        await send(ask.call("AskUserQuestion", { questions }));
        const { choices } = await answer("Pick a colour", /^Blue/);
        expect(choices.map(({ label }) => label)).toEqual(["Red · as Red", "Blue · as Blue"]);
        await until(async () => heard().some((text) => text.includes('"Pick a colour"="Blue"')));
      });

      test("a plan is shown as far as the screen has it, and approved", async () => {
        await send("/plan");
        await send("think");
        await lastIs({ state: "done" });
        const [path = ""] = /\/home[\w/.]*\/plans\/[\w-]+\.md/.exec(heard().join()) ?? [];
        await send(`${ask.write(path, "- Go\n".repeat(40))} ${ask.call("ExitPlanMode", {})}`);
        expect((await answer("Ready to code?", /^Yes, manually/)).text).toContain("- Go\n[…]\n");
        await lastIs({ state: "done" });
        expect(await peek()).not.toContain("plan mode on");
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

    if (leaves) {
      test("a prompt does not follow it to another thread", async () => {
        const run = (await listed())?.run?.id ?? "";
        await invoke(leaves, (screen) => !screen.includes("SEEN"), run);
        await send("meant for the first thread");
        await until(async () => {
          const { state, reason } = (await prompts()).at(-1) ?? {};
          // A run may let go of the thread before the send, which then gets a headless turn, or just after it.
          expect(`${state}: ${reason}`).toMatch(/^done|^parked: .*(another thread|no input box|has no run)/);
        });
        const requests = vm.mock.requests().map(({ body }) => JSON.stringify(body));
        expect(requests.filter((body) => body.includes("meant for") && !body.includes("MARK_second"))).toHaveLength(0);
      });
    }

    if (untrusted) {
      test("it waits in a folder that it does not trust, until that is answered", async () => {
        await vm.must("git init -q strange");
        const { thread } = await laptop.json(["new", name, "--host", name, "--dir", "strange", "--detach"]);
        await eventually(async () => {
          const threads = (await resident.threads(name)).filter(({ directory }) => directory === vm.path("strange"));
          expect(threads, await peek(thread.run.id)).toMatchObject([{ state: "running", activity: "waiting" }]);
        });
        await answer(untrusted, /^(Yes|Trust)/, thread.run.id);
        // Gemini CLI exits, so as to be started again.
        await until(async () => expect(await peek(thread.run.id).catch(String)).not.toMatch(/trust (this|the files)/i));
      });
    }
  });
});
