import { beforeAll, describe, expect, test, vi } from "vitest";
import type { Listing, Thread } from "../../../src/core/thread.js";
import { findHarness } from "../../../src/harnesses/index.js";
import { describeLab, eventually, type Host, type Machine, type Terminal } from "../../support/lab/index.js";
import { Resident } from "../../support/resident/index.js";
import { LEFT_OUT, SLOW, TABLE } from "./table.js";

const DETACH = "\x1c";

vi.setConfig({ testTimeout: 3 * SLOW.timeoutMs });

describeLab("a thread of every real harness", (lab) => {
  let vm: Host;
  let far: Host;
  let laptop: Machine;
  let resident: Resident;
  const harnesses = TABLE.map((row) => row.lab);

  beforeAll(async () => {
    vm = await lab.host("vm1", { harnesses, python: "3.8" });
    far = await lab.host("vm2", { harnesses, user: "ops", uid: 1500, home: "/home/far/ops" });
    laptop = await lab.client("laptop");
    await laptop.must(["mooring", "host", "add", "vm1", "vm2"]);
    resident = new Resident(laptop);
  });

  test.skip.each(LEFT_OUT)("$name needs micromamba", () => {});

  // The tests of one harness are the steps of one thread's life, and run in order.
  describe.each(TABLE)("$name", ({ name, byHand }) => {
    const marks: string[] = [];
    let directory: string;
    let id: string;

    const mooring = (...args: string[]) => laptop.must(["mooring", ...args]);
    const list = async () => {
      const { threads, warnings } = await laptop.json<Listing>(["ls", "--harness", name]);
      expect(warnings).toEqual([]);
      return threads;
    };
    const listedAs = (expected: Partial<Thread>) =>
      eventually(async () => expect(await list()).toMatchObject([expected]));
    const nextMark = () => {
      marks.push(`MARK_${name}${marks.length}`);
      return marks.at(-1) ?? "";
    };
    /** OpenCode draws the brackets as a link. */
    const shown = (terminal: Terminal) => terminal.waitFor(new RegExp(`SEEN\\[?${marks}`), SLOW);
    /** The mock's reply names every mark that the harness sent it. */
    const saved = () => resident.replySaved(id, `SEEN[${marks}]`, SLOW);

    async function converse(terminal: Terminal, host = vm): Promise<void> {
      await shown(terminal);
      const mark = nextMark();
      await terminal.submit(mark);
      // Gemini takes an Enter that closely follows a paste for a line break, in any terminal.
      const again = name === "gemini" ? setInterval(() => terminal.type("\r"), 2000) : undefined;
      await host.mock.waitForRequest(mark).finally(() => clearInterval(again));
      await shown(terminal);
      await saved();
    }

    test("is made by new, and listed while it runs", async () => {
      directory = await vm.prepare(`it's ${name}`);
      await mooring("new", name, "--host", "vm1", "--dir", directory, "--prompt", `- ${nextMark()}`, "--detach");
      await eventually(() => vm.mock.requests().some(({ prompts }) => `${prompts}`.includes(`- ${marks[0]}`)), SLOW);
      id = await eventually(async () => (await list())[0]?.id ?? null);
      await saved();
      const title = expect.stringMatching(/MARK_|Mock title/);
      await listedAs({ id, directory, title, state: "running", activity: "idle" });
    });

    test("takes a prompt, and is listed after a stop", async () => {
      expect(await mooring("send", id, nextMark(), "--wait")).toBe(`SEEN[${marks}]`);
      await mooring("stop", id);
      expect(await list()).toMatchObject([{ id, directory, state: "saved", run: null }]);
    });

    test(`is ${byHand} while it runs by hand, and is then neither resumed nor deleted`, async () => {
      const terminal = vm.terminal(findHarness(name, {}).resume({ id, directory, file: null }, []).argv, {
        cwd: directory,
      });
      await converse(terminal);
      expect(await list()).toMatchObject([{ id, state: byHand }]);
      const code = byHand === "external" ? "held" : "unknown_state";
      expect(await laptop.json(["resume", id, "--detach"])).toMatchObject({ error: { code } });
      expect(await laptop.json(["rm", id, "--yes"])).toMatchObject({ error: { code } });
      terminal.hangUp();
      await listedAs({ id, state: "saved" });
    });

    test("is found by search", async () => {
      expect((await laptop.json(["search", `MARK_${name}1`])).threads).toMatchObject([{ id, harness: name }]);
    });

    test("is moved to a host with another home", async () => {
      const there = await far.prepare(`it's ${name}`);
      await mooring("move", id, "vm2");
      expect(await list()).toMatchObject([{ id, host: "vm2", directory: there, state: "saved" }]);
    });

    test("is deleted there, restored, and resumed with its history", async () => {
      await mooring("rm", id, "--yes");
      expect(await list()).toEqual([]);
      await mooring("trash", "restore", `vm2:${id}`);
      const terminal = laptop.terminal(["mooring", "resume", id]);
      await converse(terminal, far);
      terminal.type(DETACH);
      expect(await terminal.exit()).toBe(0);
      await mooring("stop", id);
    });
  });
});
