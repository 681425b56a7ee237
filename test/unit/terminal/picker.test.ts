import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { plainText } from "../../../src/core/text.js";
import type { Thread } from "../../../src/core/thread.js";
import { Choices } from "../../../src/terminal/picker/choices.js";
import { drawFrame, type Scene } from "../../../src/terminal/picker/frame.js";

function thread(ref: string, day: number, fields: Partial<Thread> = {}): Thread {
  const updatedAt = new Date(Date.UTC(2026, 0, day)).toISOString();
  const base = {
    host: "vm1",
    harness: "claude",
    id: ref,
    title: ref,
    directory: "/w/app",
    state: "saved",
    activity: null,
  };
  return { ref, ...base, updatedAt, ...fields } as Thread;
}

function choicesOf(...threads: Thread[]): Choices {
  const choices = new Choices();
  choices.replace(threads);
  return choices;
}

const refs = (choices: Choices): string[] => choices.matches.map(({ ref }) => ref);
const sceneOf = (choices: Choices, preview = ""): Scene => ({
  choices,
  hosts: [],
  loading: false,
  preview,
  colour: true,
});

describe("the picker's rows", () => {
  test("put agents that wait for a person first, then other live ones, then the newest", () => {
    const waiting = thread("waiting", 1, { state: "running", activity: "waiting" });
    const working = thread("working", 2, { state: "running", activity: "working" });
    expect(refs(choicesOf(thread("old", 3), working, thread("new", 4), waiting))).toEqual([
      "waiting",
      "working",
      "new",
      "old",
    ]);
  });

  test("put interrupted threads between the live and the saved, and name them in full", () => {
    const live = thread("live", 1, { state: "running", activity: "idle" });
    const choices = choicesOf(thread("saved", 3), thread("cut", 2, { interrupted: true }), live);
    expect(refs(choices)).toEqual(["live", "cut", "saved"]);
    expect(plainText(drawFrame(sceneOf(choices), { rows: 24, cols: 80 }).lines.join("\n"))).toMatch(
      /interrupted {2}cut/,
    );
  });

  test("match every typed word, in any order, case or field, and widen again when it is erased", () => {
    const choices = choicesOf(
      thread("a", 2, { title: "Café upload" }),
      thread("b", 1, { title: "upload", host: "vm2" }),
    );
    choices.filter("VM2 uplo");
    expect(refs(choices)).toEqual(["b"]);
    choices.filter("cafe\u0301");
    expect(refs(choices)).toEqual(["a"]);
    choices.filter("");
    expect(refs(choices)).toEqual(["a", "b"]);
  });

  test("keep the chosen thread selected when a host's answer reorders them", () => {
    const choices = choicesOf(thread("a", 2), thread("b", 1));
    choices.move(1);
    choices.replace([thread("a", 2), thread("b", 1), thread("c", 3)]);
    expect(choices.selected?.ref).toBe("b");
  });

  test("go back to the chosen thread after the first batch of a refresh has left it out", () => {
    const [a, b] = [thread("a", 2), thread("b", 1)];
    const choices = choicesOf(a, b);
    choices.move(1);
    choices.replace([a]);
    choices.replace([a, b]);
    expect(choices.selected).toBe(b);
  });
});

describe("the picker's screen", () => {
  test("fits every window, whatever a title or a preview holds", () => {
    const hostile = `日本語😀\x1b]52;c;eA==\x07\x1b[2J\r\n\t${"wide ".repeat(60)}`;
    const choices = choicesOf(thread("a", 1, { title: hostile, directory: hostile, host: hostile, branch: hostile }));
    choices.filter("wide wide wide wide wide wide");
    for (const rows of [1, 3, 13, 14, 50]) {
      for (const cols of [12, 40, 58, 80, 92, 200]) {
        const { lines } = drawFrame(sceneOf(choices, hostile), { rows, cols });
        expect(lines).toHaveLength(rows);
        for (const line of lines) {
          expect(line.replace(/\x1b\[\d+m/g, "")).not.toMatch(/[\x00-\x1f]/);
          expect(stringWidth(line)).toBeLessThanOrEqual(cols);
        }
      }
    }
  });

  test("reaches the last of 50,000 threads", () => {
    const choices = new Choices();
    choices.replace(Array.from({ length: 50_000 }, (_, at) => thread(`thread-${at}`, -at)));
    choices.move(Number.POSITIVE_INFINITY);
    const text = plainText(drawFrame(sceneOf(choices), { rows: 24, cols: 80 }).lines.join("\n"));
    expect(text).toMatch(/^> saved +thread-49999 /m);
    expect(text).toContain("50000/50000");
  });
});
