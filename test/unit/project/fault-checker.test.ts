import { expect, test } from "vitest";
import { check, type Evidence } from "../../faults/checker.js";
import { makePlan } from "../../faults/plan.js";
import type { JournalEntry } from "../../support/lab/harnesses/stand-in.js";

const thread = "t";
const at = (run: string, time: number) => ({ run, time, thread, pid: 1 });
const start = (run: string, time: number, rival = false): JournalEntry => {
  return { event: "start", ...at(run, time), argv: [], cwd: "/", launch: run, rival };
};
const exit = (run: string, time: number): JournalEntry => ({ event: "exit", ...at(run, time), status: 0 });
const input = (bytes: string, notBefore: number): JournalEntry => ({ event: "input", ...at("a", 9), bytes, notBefore });
const saved = (...texts: string[]) => [{ thread, path: "p", prompts: texts.map((text) => ({ uuid: text, text })) }];
const sent = (state: string, acknowledged = true) => [{ thread, text: "[one]", acknowledged, state }];
const grants = [{ thread, run: "a", epoch: 2, time: 5 }];
const turn: JournalEntry = { event: "turn", ...at("a", 2), text: "x", record: "x" };

test.each<[string, Partial<Evidence>, string | null]>([
  ["writers in turn", { journal: [start("a", 1), exit("a", 2), start("b", 3)] }, null],
  [
    "a writer that outlasts the next one's start",
    { journal: [start("a", 1), start("b", 2), exit("a", 3)] },
    "two writers",
  ],
  ["a silent writer that the next one met", { journal: [start("a", 1), start("b", 2, true)] }, "two writers"],
  ["a key that may have been read before the takeover", { grants, journal: [start("a", 1), input("<a 1>", 4)] }, null],
  ["a key finished after it", { grants, journal: [start("a", 1), input("<a", 4), input(" 1>", 6)] }, "stale key"],
  ["a key behind one of a later grant", { journal: [start("a", 1), input("<a 2><a 1>", 2)] }, "stale key"],
  ["a key meant for another run", { journal: [start("a", 1), input("<b 1>", 2)] }, "stale key"],
  ["a thread that is nowhere", { transcripts: [] }, "thread count"],
  ["a thread in two stores", { transcripts: [...saved(), ...saved()] }, "thread count"],
  ["a turn that is no longer saved", { journal: [start("a", 1), turn] }, "turn count"],
  ["a prompt that arrived", { prompts: sent("done"), transcripts: saved("[one]") }, null],
  ["an acknowledged prompt that did not", { prompts: sent("done") }, "prompt count"],
  ["a prompt that was left parked", { prompts: sent("parked") }, "prompt count"],
  ["a prompt in doubt that did not arrive", { prompts: sent("doubt") }, null],
  ["one in doubt that arrived twice", { prompts: sent("doubt"), transcripts: saved("[one] [one]") }, "prompt count"],
  ["a thread that stays out of use", { unusable: [{ thread, detail: "held" }] }, "unusable"],
])("the checker judges %s", (_, evidence, rule) => {
  const sound = { threads: [thread], journal: [], transcripts: saved(), grants: [], prompts: [], unusable: [] };
  expect(check({ ...sound, ...evidence }).map((violation) => violation.rule)).toEqual(rule ? [rule] : []);
});

test("a seed gives the same plan every time, and another seed another", () => {
  const steps = (seed: number) => {
    const plan = makePlan(seed);
    return Array.from({ length: 50 }, () => plan.next().value);
  };
  expect(steps(7)).toEqual(steps(7));
  expect(steps(7)).not.toEqual(steps(8));
});
