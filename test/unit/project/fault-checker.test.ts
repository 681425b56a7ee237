import { expect, test } from "vitest";
import { AFTERWARDS, check, type Evidence, measure } from "../../faults/checker.js";
import { DAMAGE_KINDS, makePlan, RELEASED, type Step } from "../../faults/plan.js";
import type { JournalEntry } from "../../support/lab/harnesses/stand-in.js";

const thread = "t";
const at = (run: string, time: number) => ({ run, time, thread, pid: 1 });
const start = (run: string, time: number, rival = false): JournalEntry => {
  return { event: "start", ...at(run, time), argv: [], cwd: "/", launch: run, rival };
};
const startByHand = (time: number): JournalEntry => {
  return { event: "start", ...at("hand", time), argv: [], cwd: "/", launch: null, rival: false };
};
const exit = (run: string, time: number, status = 0): JournalEntry => ({ event: "exit", ...at(run, time), status });
const input = (bytes: string, notBefore: number): JournalEntry => ({ event: "input", ...at("a", 9), bytes, notBefore });
const saved = (...texts: string[]) => [{ thread, path: "p", prompts: texts.map((text) => ({ uuid: text, text })) }];
const sent = (state: string, acknowledged = true) => [{ thread, text: "[one]", acknowledged, state }];
const grants = [{ thread, run: "a", epoch: 2, time: 5 }];
const byHand = (first?: number) => [{ thread, text: "[by hand]", from: 0, first, until: 9 }];
const besideHand = [startByHand(1), start("a", 3, true), exit("hand", 8)];
const sound: Evidence = {
  threads: [thread],
  journal: [],
  transcripts: saved(),
  grants: [],
  prompts: [],
  stops: [],
  byHand: [],
  unusable: [],
};
const turn: JournalEntry = { event: "turn", ...at("a", 2), text: "x", record: "x" };

function planOf(seed: number, length: number): Step[] {
  const plan = makePlan(seed);
  return Array.from({ length }, () => plan.next().value);
}

test.each<[string, Partial<Evidence>, string | null]>([
  ["writers in turn", { journal: [start("a", 1), exit("a", 2), start("b", 3)] }, null],
  [
    "a writer that outlasts the next one's start",
    { journal: [start("a", 1), start("b", 2), exit("a", 3)] },
    "two writers",
  ],
  ["a silent writer that the next one met", { journal: [start("a", 1), start("b", 2, true)] }, "two writers"],
  ["a launch beside a writer that was there by hand first", { byHand: byHand(2), journal: besideHand }, "two writers"],
  [
    "the same, where that writer was then killed",
    { byHand: byHand(2), journal: besideHand.slice(0, 2) },
    "two writers",
  ],
  ["a launch that raced a start by hand", { byHand: byHand(), journal: besideHand }, null],
  ["a start by hand beside a run", { byHand: byHand(), journal: [start("a", 0), startByHand(1), exit("a", 2)] }, null],
  [
    "two launches during such a race",
    { byHand: byHand(), journal: [start("a", 1), start("b", 2), exit("a", 3)] },
    "two writers",
  ],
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
  ["one in doubt that arrived twice", { prompts: sent("doubt"), transcripts: saved("[one]", "[one]") }, "prompt count"],
  ["a prompt with spaces at its ends", { prompts: sent("done"), transcripts: saved(" [one] ") }, null],
  ["a prompt with a new line at its end", { prompts: sent("doubt"), transcripts: saved("[one]\n") }, "prompt text"],
  ["a prompt that was joined to another", { prompts: sent("doubt"), transcripts: saved("[one][one]") }, "prompt text"],
  ["a prompt that took a draft along", { prompts: sent("doubt"), transcripts: saved("<ra 1>[one]") }, "prompt text"],
  ["a part of a prompt", { prompts: sent("doubt"), transcripts: saved("[on") }, "prompt text"],
  ["what people typed", { byHand: byHand(2), transcripts: saved("first", "<ra 1><r<ra 2>", "[by hand]") }, null],
  ["a thread that stays out of use", { unusable: [{ thread, detail: "held" }] }, "unusable"],
])("the checker judges %s", (_, evidence, rule) => {
  expect(check({ ...sound, ...evidence }).map((violation) => violation.rule)).toEqual(rule ? [rule] : []);
});

test("a prompt that is shown as done, and arrived only inside another text, never arrived", () => {
  const violations = check({ ...sound, prompts: sent("done"), transcripts: saved("do not [one]") });
  expect(violations.map(({ rule }) => rule)).toEqual(["prompt text", "prompt count"]);
});

const stop = { client: "laptop", thread, started: 9, ended: 11 };
const cutOff = (errors: string) => sent("doubt").map((prompt) => ({ ...prompt, errors }));
const typed = [start("a", 1), input("[one]\r", 2)];

test.each<[string, Partial<Evidence>, number]>([
  ["its harness ended during a stop", { stops: [stop], journal: [...typed, exit("a", 10, 143)] }, 1],
  ["its harness ended at another time", { stops: [stop], journal: [...typed, exit("a", 12, 143)] }, 0],
  ["another thread was stopped", { stops: [{ ...stop, thread: "u" }], journal: [...typed, exit("a", 10, 143)] }, 0],
  [
    "its harness went on to other keys",
    { stops: [stop], journal: [...typed, input("<a 1>", 3), exit("a", 10, 143)] },
    0,
  ],
  ["the host names a client that stopped the thread", { stops: [stop], prompts: cutOff("stopped by dev@laptop") }, 1],
  ["the host names one that did not", { stops: [stop], prompts: cutOff("stopped by dev@desktop") }, 0],
  ["the host names a fault", { stops: [stop], prompts: cutOff("its dtach was killed") }, 0],
  ["no harness was given it", { stops: [stop], journal: [start("a", 1), exit("a", 10, 143)] }, 0],
])("a prompt in doubt is counted by its cause, where %s", (_, evidence, stopped) => {
  expect(measure({ ...sound, prompts: sent("doubt"), ...evidence })).toMatchObject({ stopped, doubtful: 1 - stopped });
});

test("the prompts that try a thread afterwards are not among those that are counted", () => {
  const afterwards = { thread, text: `${AFTERWARDS} 1]`, acknowledged: true, state: "done" };
  expect(measure({ ...sound, prompts: [...sent("doubt"), afterwards] })).toMatchObject({
    acknowledged: 1,
    doubtful: 1,
  });
});

test("the release meets no damage, sends no prompt, and starts no run on a thread that gets one", () => {
  const [mixed = [], damaged = []] = [7, 8].map((seed) => planOf(seed, 2000));
  const hasDamage = ({ fault }: Step) => DAMAGE_KINDS.some((kind) => kind === fault?.kind);
  const all = (steps: Step[]) =>
    steps.flatMap(({ thread, operations }) =>
      operations.map(({ client, operation }) => ({ thread, client, kind: operation.kind })),
    );
  const released = all(mixed).filter(({ client }) => client === RELEASED);
  const prompted = new Set(all(mixed).flatMap(({ thread, kind }) => (kind === "send" ? [thread] : [])));
  const kindsOf = (some: typeof released) => [...new Set(some.map(({ kind }) => kind))].sort().join(" ");
  expect(kindsOf(released)).toBe("move offer restore resume rm stop take takeover");
  expect(kindsOf(released.filter(({ thread }) => prompted.has(thread)))).toBe("move offer restore rm stop");
  expect([mixed.some(hasDamage), damaged.some(hasDamage)]).toEqual([false, true]);
  expect(all(damaged).filter(({ client }) => client === RELEASED)).toEqual([]);
});

test("a seed gives the same plan every time, and another seed another", () => {
  expect(planOf(7, 50)).toEqual(planOf(7, 50));
  expect(planOf(7, 50)).not.toEqual(planOf(9, 50));
});
