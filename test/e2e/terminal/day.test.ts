import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ask, describeLab, eventually } from "../../support/lab/index.js";
import { makeCheckout } from "../worktrees/support.js";
import { KEYS, listenTo, select } from "./support.js";

const EDIT = { command: "sed -i s/timeout=5/timeout=30/ upload.conf", description: "Give the upload more time" };

function readmePicture(): string {
  const readme = readFileSync(new URL("../../../README.md", import.meta.url), "utf8");
  return /^```\n(> .*?)^```/ms.exec(readme)?.[1] ?? "";
}

/** Leaves out what differs from one session to the next, which is ids and ages, and the empty rows. */
function generalise(screen: string): string {
  return screen
    .replace(/\b[0-9a-f]{8}\b/, "ID")
    .replace(/ +(now|\d+ min)$/gm, " AGE")
    .replace(/\n+/g, "\n")
    .trim();
}

describeLab("a working day, with the real harnesses on two hosts", (lab) => {
  test("is spent in one picker, from the first agent to the trash", async () => {
    const [laptop, vm1, vm2] = await Promise.all([lab.client("laptop"), lab.host("vm1"), lab.host("vm2")]);
    await Promise.all([makeCheckout(vm1, "app"), laptop.must("mooring host add vm1 vm2")]);
    await vm1.must("cd app; echo timeout=5 >upload.conf; git add -A; git commit -qm second");
    await Promise.all([vm1.prepare("app"), vm2.prepare("api"), vm2.prepare("site")]);
    const day = laptop.terminal(["mooring"], { rows: 24, cols: 80 });
    const heard = listenTo(day);
    await day.waitFor("No threads yet");

    const row = (state: string, name: string, gutter = "[> ][+ ]") => new RegExp(`^${gutter}${state} +${name}\\b`, "m");
    async function start(name: string, harness: string, place: string, prompt: string[]): Promise<void> {
      day.type(`${KEYS.new}${name}\t${KEYS.erase}${harness}\t${KEYS.erase}${place}\t${prompt.join(" ")}\r`);
      const shows = (text: string) => day.screen().replace(/\s/g, "").includes(text);
      await eventually(() => shows(`MARK_${name}`) && !shows("Startanagent"));
    }
    async function detach(state: string, name: string): Promise<void> {
      day.type(KEYS.detach);
      await day.waitFor(row(state, name, "> "));
    }

    // Three named agents. The model holds the first two up, so that they go on while another is on screen.
    const upload = [ask.title("Fix the flaky upload test"), ask.hold("upload"), ask.call("Bash", EDIT), "MARK_upload"];
    await start("upload", "claude", "vm1:app", upload);
    await detach("working", "upload");
    const retries = [ask.title("Explain the retry logic"), ask.hold("retries"), "MARK_retries"];
    await start("retries", "codex", "vm2:api", retries);
    await detach("working", "retries");
    await start("landing", "claude", "vm2:site", [ask.title("Shorten the landing page"), "MARK_landing"]);
    await day.waitFor("SEEN[MARK_landing]");

    // One finishes, and one needs an approval. Only the title and the bell say so.
    const { bells } = heard;
    vm2.mock.release("retries");
    vm1.mock.release("upload");
    await eventually(() =>
      expect(heard).toEqual({ title: expect.stringMatching(/^\[1 waiting\] /), bells: bells + 1 }),
    );
    expect(day.screen()).toContain("SEEN[MARK_landing]");
    expect(day.screen()).not.toContain("waiting");

    // Two keys lead to its screen. Back in the list, the answer is given without attaching.
    day.type(KEYS.detach + KEYS.detach);
    await day.waitFor("Do you want to proceed?");
    await detach("waiting", "upload");
    await day.waitFor(/^> waiting +upload.*\n {2}unread +retries.*\n {2}idle +landing/m);
    await eventually(() => expect(generalise(day.screen())).toBe(generalise(readmePicture())));
    day.type(KEYS.answer);
    await day.waitFor(/asks ─.*sed -i .*^ {2}1 {2}Yes$/ms);
    expect(await vm1.read("app/upload.conf")).toBe("timeout=5\n");
    day.type("1");
    await day.waitFor(row("unread", "upload", "> "));

    day.type(KEYS.diff);
    await day.waitFor(/upload\.conf.*^-timeout=5\n\+timeout=30$/ms);
    day.type("q");

    // A host goes down and comes back, with no key pressed.
    await vm2.powerOff();
    await day.waitFor(/^vm2 is away/m);
    expect(day.screen()).toMatch(row("away", "retries"));
    await vm2.boot();
    await day.waitFor(row("interrupted", "retries"));
    expect(day.screen()).toMatch(row("interrupted", "landing"));
    await select(day, "retries");
    day.type("\r");
    await day.waitFor(/SEEN\[MARK_retries\].*mock-model/s);
    await day.submit("MARK_again");
    await day.waitFor("SEEN[MARK_retries,MARK_again]");
    await detach("(idle|unread)", "retries");

    // All three are stopped and deleted together.
    day.type(`${KEYS.erase}\t\t\t${KEYS.stop}`);
    await day.waitFor("Stop 3 agents?");
    day.type("y");
    await day.waitFor("Stopped 3 threads.");
    await day.waitFor(/(\n[> ] (saved|ended) .*){3}/);
    day.type(`\x1b[H\t\t\t${KEYS.delete}`);
    await day.waitFor("Move 3 threads to the trash?");
    day.type("y\r");
    await day.waitFor("No threads yet");
    day.type(KEYS.escape);
    expect(await day.exit()).toBe(0);
    expect([day.modes().alternateScreen, day.process.ttyRestored]).toEqual([false, true]);
    expect((await laptop.json(["trash", "ls"])).threads).toHaveLength(3);
    const left = await Promise.all([vm1, vm2].map((vm) => vm.processes("keeper/__main__")));
    expect(left).toEqual([[], []]);
  });
});
