import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { byAttention, nextWaiting } from "../../../src/core/attention.js";
import { plainText } from "../../../src/core/text.js";
import type { Thread } from "../../../src/core/thread.js";
import { Choices } from "../../../src/terminal/picker/choices.js";
import { helpLines } from "../../../src/terminal/picker/commands.js";
import { Asking, Confirmation, Form, Page } from "../../../src/terminal/picker/dialogs.js";
import { drawFrame, type Scene } from "../../../src/terminal/picker/frame.js";
import { type Key, KeyReader } from "../../../src/terminal/picker/keys.js";
import { wrap } from "../../../src/terminal/picker/lines.js";
import { running, thread } from "../../support/threads.js";

function choicesOf(...threads: Thread[]): Choices {
  const choices = new Choices();
  choices.replace(threads);
  return choices;
}

const refs = (threads: Thread[]): string[] => threads.map(({ ref }) => ref);
const key = (name: string, text = ""): Key => ({ name, text });

function sceneOf(choices: Choices, more: Partial<Scene> = {}): Scene {
  return { choices, hosts: [{ name: "vm1", status: "ok" }], preview: { lines: [] }, colour: true, ...more };
}

const screenOf = (scene: Scene, rows = 24, cols = 80): string =>
  plainText(drawFrame(scene, { rows, cols }).lines.join("\n"));

describe("the order of attention", () => {
  const long = thread("waited long", 9, running("r1", "2026-01-09T08:00:00.000Z"));
  const short = thread("waited less", 1, { ...running("r2", "2026-01-09T09:00:00.000Z"), pinned: true });

  test("is the longest wait, then the unread, the pinned, the live, the interrupted and the newest", () => {
    const expected = [
      long,
      short,
      thread("unread", 1, { unread: true }),
      thread("pinned", 2, { pinned: true }),
      thread("live", 3, running("r3")),
      thread("interrupted", 4, { interrupted: true }),
      thread("new", 7),
      thread("of a host that is away", 6, { state: "unknown", cached: true }),
      thread("old", 5),
    ];
    expect(refs(expected.toReversed().sort(byAttention))).toEqual(refs(expected));
  });

  test("the next agent is the longest wait that is free, and never one that is only remembered", () => {
    const controller = { client: "dev@desktop", epoch: 1, since: "" };
    const held = { ...long, run: long.run && { ...long.run, controller } };
    expect(nextWaiting([short, long])).toBe(long);
    expect(nextWaiting([short, held])).toBe(short);
    expect(nextWaiting([held])).toBe(held);
    expect(nextWaiting([{ ...long, cached: true }])).toBeUndefined();
  });
});

describe("the picker's rows", () => {
  test("match every typed word, in any order, case or field, and widen again when it is erased", () => {
    const choices = choicesOf(
      thread("a", 2, { title: "Café upload" }),
      thread("b", 1, { title: "upload", host: "vm2", name: "flaky" }),
    );
    choices.filter("VM2 uplo flak");
    expect(refs(choices.matches)).toEqual(["b"]);
    choices.filter("cafe\u0301");
    expect(refs(choices.matches)).toEqual(["a"]);
    choices.filter("");
    expect(refs(choices.matches)).toEqual(["a", "b"]);
  });

  test("keep the selection through a new order, a batch that lacks it, and a run's first naming of its thread", () => {
    const [a, b, c] = [thread("a", 2), thread("r1", 1, running("r1")), thread("c", 3)];
    const choices = choicesOf(a, b);
    choices.move(1);
    choices.replace([c, a]);
    choices.replace([c, a, b]);
    expect(choices.selected).toBe(b);
    choices.replace([thread("b", 4, running("r1")), c, a]);
    expect(choices.selected?.ref).toBe("b");
  });

  test("select the neighbour of a row that has gone, and forget its mark", () => {
    const [a, b, c] = [thread("a", 3), thread("b", 2), thread("c", 1)];
    const choices = choicesOf(a, b, c);
    choices.toggleMark();
    choices.move(1);
    choices.toggleMark();
    choices.replace([a, c]);
    expect([choices.selected, choices.marked]).toEqual([c, [a]]);
  });

  test("come from a search only while no title matches, and stay live", () => {
    const [a, b] = [thread("a", 2, { title: "upload" }), thread("b", 1)];
    const choices = choicesOf(a, b);
    choices.filter("upl");
    expect(choices.needsSearch).toBe(false);
    choices.filter("timeout");
    expect(choices.needsSearch).toBe(true);
    choices.showFound([b, a].map((one) => ({ ...one, matches: [] })));
    choices.replace([a, thread("b", 1, running("r1"))]);
    expect(choices.matches.map(({ ref, state }) => `${ref} ${state}`)).toEqual(["b running", "a saved"]);
    choices.replace([a, b, thread("timeout", 1)]);
    expect([refs(choices.matches), choices.needsSearch]).toEqual([["timeout"], false]);
  });
});

describe("the picker's screen", () => {
  test("fits every window, whatever a title, a preview, a notice or a dialog holds", () => {
    const text = `日本語😀\x1b]52;c;eA==\x07\x1b[2J\r\n\t${"wide ".repeat(30)}`;
    const choices = choicesOf(thread("a", 1, { title: text, name: text, directory: text, host: text, branch: text }));
    choices.filter("wide wide wide wide wide wide");
    const hosts = (["unreachable", "needs_login", "failed"] as const).map((status) => ({
      name: text,
      status,
      error: text,
    }));
    const dialogs = [
      undefined,
      new Page(text, helpLines()),
      new Confirmation(text, Array(30).fill(text)),
      new Form(text, [{ label: "name", value: text, hint: "" }], "save"),
      new Asking(text, { id: "q", text, choices: ["1", "2"].map((one) => ({ key: one, label: text })) }),
    ];
    for (const dialog of dialogs) {
      const scene = sceneOf(choices, { hosts, dialog, notice: { text }, preview: { lines: [{ text }] } });
      for (const rows of [1, 3, 13, 14, 50]) {
        for (const cols of [12, 58, 120]) {
          const { lines } = drawFrame(scene, { rows, cols });
          expect(lines).toHaveLength(rows);
          expect(lines.join("").replace(/\x1b\[\d+m/g, "")).not.toMatch(/[\x00-\x1f]/);
          expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(cols);
        }
      }
    }
  });

  test("says that a host is away and how to get help, even in a narrow window", () => {
    const away = thread("a", 1, { state: "unknown", cached: true });
    const hosts = [{ name: "vm1", status: "unreachable" as const, error: "vm1 stopped answering." }];
    expect(screenOf(sceneOf(choicesOf(away), { hosts }), 10, 30)).toMatch(/^> away +a.*^vm1 is away.*\? help$/ms);
  });

  test("reaches the last of 50,000 threads", () => {
    const choices = new Choices();
    choices.replace(Array.from({ length: 50_000 }, (_, at) => thread(`thread-${at}`, -at)));
    choices.move(Number.POSITIVE_INFINITY);
    expect(screenOf(sceneOf(choices))).toMatch(/50000\/50000$.*^> saved +thread-49999 /ms);
  });

  test("wraps text without losing any", () => {
    const text = `rm -rf ${"日本語/".repeat(9)} and ${"x".repeat(50)} e\u0301`;
    const rows = wrap(text, 11);
    expect(rows.join("")).toBe(text);
    expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(11);
  });
});

describe("a question in the picker", () => {
  const choices = ["Yes", "No"].map((label, at) => ({ key: `${at + 1}`, label }));

  test("takes no answer before it is drawn, from a paste, or from an Enter with no choice selected", () => {
    const dialog = new Asking("asks", { id: "q", text: "Proceed?", choices });
    expect(dialog.press(key("text", "1"))).toBeUndefined();
    dialog.draw({ rows: 10, cols: 80 });
    const stray = [key("enter"), key("paste", "1"), key("text", "3")];
    expect(stray.map((one) => dialog.press(one))).toEqual([undefined, undefined, undefined]);
    expect(dialog.press(key("text", "2"))).toBe("2");
  });

  test("that is too long for the window says so, keeps its choices in view, and scrolls to its end", () => {
    const text = Array.from({ length: 30 }, (_, at) => `line ${at}`).join("\n");
    const dialog = new Asking("asks", { id: "q", text, choices });
    const scene = sceneOf(choicesOf(thread("a", 1)), { dialog });
    expect(screenOf(scene)).toMatch(/line 0\n.*1 {2}Yes.*lines 1-19 of 30/s);
    dialog.press(key("pagedown"));
    expect(screenOf(scene)).toMatch(/line 29\n {2}1 {2}Yes/);
  });
});

test("the picker's keys survive any split, and a terminal's late reports and pasted controls press none", () => {
  const late = "\x1b[92;5:3u\x1b[<0;3;4M\x1b[I\x1b]11;rgb:0/0/0\x1b\\\x1b[?62c";
  const input = Buffer.from(`é\x1b[B${late}\x1bOA\x1b[200~\x18\r\x1b[201~\x13\x1b[92;5u\r`);
  for (const step of [1, 2, 5, input.length]) {
    const pressed: string[] = [];
    const reader = new KeyReader(({ name, text }) => pressed.push(name + text));
    for (let at = 0; at < input.length; at += step) reader.feed(input.subarray(at, at + step));
    expect(pressed).toEqual(["texté", "down", "up", "paste", "paste ", "^s", "^\\", "enter"]);
  }
});
