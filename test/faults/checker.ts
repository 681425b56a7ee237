// Judges a campaign by what the stand-in wrote and what the clients were told. It uses none of Mooring's code.
import type { JournalEntry } from "../support/lab/harnesses/stand-in.js";

export interface Evidence {
  threads: string[];
  /** Of every stand-in on every machine. */
  journal: JournalEntry[];
  /** Each transcript file that is in a store at the end. */
  transcripts: { thread: string; path: string; prompts: { uuid: string; text: string }[] }[];
  /** `time` is when the campaign heard of it, on the journal's clock: never before the keeper gave it. */
  grants: { thread: string; run: string; epoch: number; time: number }[];
  /** `state` is what Mooring shows for it at the end. */
  prompts: { thread: string; text: string; acknowledged: boolean; state?: string }[];
  /** What did not work once the faults were over. */
  unusable: { thread: string; detail: string }[];
}

export interface Violation {
  rule: "two writers" | "stale key" | "thread count" | "turn count" | "prompt count" | "unusable";
  thread: string;
  detail: string;
}

type Start = Extract<JournalEntry, { event: "start" }>;

/** All that one stand-in process noted. */
interface Life {
  start: Start;
  entries: JournalEntry[];
}

export function check(evidence: Evidence): Violation[] {
  const lives = toLives(evidence);
  return [
    ...findOverlaps(lives),
    ...lives.flatMap((life) => [...findStaleKeys(life, evidence)]),
    ...evidence.threads.flatMap((thread) => [...findMiscounts(thread, evidence)]),
    ...evidence.unusable.map((failure) => ({ rule: "unusable" as const, ...failure })),
  ];
}

/** How much the evidence holds, since a check of nothing finds nothing. */
export function measure(evidence: Evidence) {
  const lives = toLives(evidence);
  const acknowledged = evidence.prompts.filter((prompt) => prompt.acknowledged);
  const doubtful = acknowledged.filter(isDoubtful);
  return {
    writers: lives.length,
    grants: new Set(evidence.grants.map(({ run, epoch }) => `${run} ${epoch}`)).size,
    keys: lives.flatMap(readTags).length,
    turns: lives.flatMap(({ entries }) => entries.filter(({ event }) => event === "turn")).length,
    acknowledged: acknowledged.length,
    doubtful: doubtful.length,
    doubtfulArrived: doubtful.filter((prompt) => countArrivals(prompt, evidence) > 0).length,
  };
}

function toLives({ threads, journal }: Evidence): Life[] {
  const lives = new Map<string, Life>();
  for (const entry of journal) {
    if (entry.event === "start" && threads.includes(entry.thread)) lives.set(entry.run, { start: entry, entries: [] });
    lives.get(entry.run)?.entries.push(entry);
  }
  return [...lives.values()].sort((a, b) => a.start.time - b.start.time);
}

/** A writer that was killed noted no end. Then a later one on the same machine tells whether it still lived. */
function* findOverlaps(lives: Life[]): Generator<Violation> {
  const latest = new Map<string, JournalEntry>();
  for (const { start, entries } of lives) {
    const { thread, launch, rival } = start;
    const earlier = latest.get(thread);
    if (launch && (rival || (earlier && earlier.time > start.time))) {
      const detail = `run ${launch} started at ${start.time} beside stand-in ${earlier?.run}, seen at ${earlier?.time}`;
      yield { rule: "two writers", thread, detail };
    }
    const last = entries.at(-1) ?? start;
    if (!earlier || last.time > earlier.time) latest.set(thread, last);
  }
}

/** The tags among a stand-in's input, each with the earliest time at which it can have read the last byte. */
function readTags({ entries }: Life): { run: string; epoch: number; time: number }[] {
  let unfinished = "";
  return entries.flatMap((entry) => {
    if (entry.event !== "input") return [];
    const text = unfinished + entry.bytes;
    unfinished = /<[^<>]*$/.exec(text)?.[0] ?? "";
    const tags = [...text.matchAll(/<(\w+) (\d+)>/g)];
    return tags.map(([, run = "", epoch]) => ({ run, epoch: Number(epoch), time: entry.notBefore }));
  });
}

function* findStaleKeys(life: Life, evidence: Evidence): Generator<Violation> {
  const { thread, launch } = life.start;
  const grants = evidence.grants.filter(({ run }) => run === launch);
  let newest = 0;
  for (const { run, epoch, time } of readTags(life)) {
    newest = Math.max(newest, epoch, ...grants.filter((grant) => grant.time < time).map((grant) => grant.epoch));
    if (run !== launch || epoch < newest) {
      const detail = `run ${launch} read a key of grant ${epoch} of run ${run} at ${time}, after grant ${newest}`;
      yield { rule: "stale key", thread, detail };
    }
  }
}

function* findMiscounts(thread: string, evidence: Evidence): Generator<Violation> {
  const copies = evidence.transcripts.filter((transcript) => transcript.thread === thread);
  if (copies.length !== 1) {
    yield { rule: "thread count", thread, detail: `${copies.length} copies: ${copies.map(({ path }) => path)}` };
    return;
  }
  const saved = copies.flatMap(({ prompts }) => prompts);
  for (const entry of evidence.journal) {
    if (entry.event !== "turn" || entry.thread !== thread) continue;
    const count = saved.filter(({ uuid }) => uuid === entry.record).length;
    if (count !== 1) yield { rule: "turn count", thread, detail: `${entry.text} is saved ${count} times` };
  }
  for (const prompt of evidence.prompts.filter((one) => one.thread === thread)) {
    const count = countArrivals(prompt, evidence);
    if (count > 1 || (count === 0 && prompt.acknowledged && !isDoubtful(prompt))) {
      const detail = `${prompt.text}, shown as ${prompt.state}, arrived ${count} times`;
      yield { rule: "prompt count", thread, detail };
    }
  }
}

/** Mooring has said that its delivery was cut off, or that the harness failed on it. */
function isDoubtful({ state }: Evidence["prompts"][number]): boolean {
  return state === "doubt" || state === "failed";
}

function countArrivals({ thread, text }: Evidence["prompts"][number], { transcripts }: Evidence): number {
  const saved = transcripts.flatMap((transcript) => (transcript.thread === thread ? transcript.prompts : []));
  return saved.reduce((count, prompt) => count + prompt.text.split(text).length - 1, 0);
}
