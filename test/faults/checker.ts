// Judges a campaign by what the stand-in wrote and what the clients were told. It uses none of Mooring's code.
import type { JournalEntry } from "../support/lab/harnesses/stand-in.js";

/** The turn with which each thread is made. */
export const FIRST_PROMPT = "first";

/** How the prompts begin that try a thread once the faults are over. */
export const AFTERWARDS = "[afterwards";

/** A writer that was started by hand, with times from before it started and after it had ended. */
export interface ByHand {
  thread: string;
  /** Its one turn. */
  text: string;
  from: number;
  /** When it was known to be there before any lease. Without this, it lost a race and left. */
  first?: number;
  until: number;
}

export interface Evidence {
  threads: string[];
  /** Of every stand-in on every machine. */
  journal: JournalEntry[];
  /** Each transcript file that is in a store at the end. */
  transcripts: { thread: string; path: string; prompts: { uuid: string; text: string }[] }[];
  /** `time` is when the campaign heard of it, on the journal's clock: never before the keeper gave it. */
  grants: { thread: string; run: string; epoch: number; time: number }[];
  /** `state` is what Mooring shows for it at the end, and `errors` what the host kept of a headless turn in doubt. */
  prompts: { thread: string; text: string; acknowledged: boolean; state?: string; errors?: string }[];
  /** The operations by which a user may have stopped a run. */
  stops: { client: string; thread: string; started: number; ended: number }[];
  byHand: ByHand[];
  /** What did not work once the faults were over. */
  unusable: { thread: string; detail: string }[];
}

export interface Violation {
  rule: "two writers" | "stale key" | "thread count" | "turn count" | "prompt count" | "prompt text" | "unusable";
  thread: string;
  detail: string;
}

/** People type only `/nap` and tags, and a takeover may cut either short. */
const TYPED = /^(\/n?a?p?)?(<(r[0-9a-f]*( \d*>?)?)?)+$/;

type Prompt = Evidence["prompts"][number];
type Start = Extract<JournalEntry, { event: "start" }>;

/** All that one stand-in process noted. */
interface Life {
  start: Start;
  entries: JournalEntry[];
}

export function check(evidence: Evidence): Violation[] {
  const lives = toLives(evidence);
  return [
    ...findOverlaps(lives, evidence),
    ...lives.flatMap((life) => [...findStaleKeys(life, evidence)]),
    ...evidence.threads.flatMap((thread) => [...findMiscounts(thread, evidence)]),
    ...evidence.unusable.map((failure) => ({ rule: "unusable" as const, ...failure })),
  ];
}

/** How much the evidence holds, since a check of nothing finds nothing. */
export function measure(evidence: Evidence) {
  const lives = toLives(evidence);
  // Those that met no fault would make the share in doubt look smaller.
  const acknowledged = evidence.prompts.filter((prompt) => prompt.acknowledged && !prompt.text.startsWith(AFTERWARDS));
  const doubtful = acknowledged.filter(({ state }) => state === "doubt");
  const stopped = doubtful.filter((prompt) => wasStopped(prompt, lives, evidence));
  return {
    writers: lives.length,
    grants: new Set(evidence.grants.map(({ run, epoch }) => `${run} ${epoch}`)).size,
    keys: lives.flatMap(readTags).length,
    turns: lives.flatMap(({ entries }) => entries.filter(({ event }) => event === "turn")).length,
    acknowledged: acknowledged.length,
    /** In doubt, and not for a stop. */
    doubtful: doubtful.length - stopped.length,
    stopped: stopped.length,
    failed: acknowledged.filter(({ state }) => state === "failed").length,
    doubtfulArrived: doubtful.filter((prompt) => countArrivals(prompt, evidence) > 0).length,
  };
}

function wasStopped(prompt: Prompt, lives: Life[], { stops }: Evidence): boolean {
  const here = stops.filter(({ thread }) => thread === prompt.thread);
  // A headless turn can be stopped before its stand-in has noted anything. Then only the host knows by whom.
  return (
    here.some(({ client }) => prompt.errors?.endsWith(`stopped by dev@${client}`)) || endedDuring(here, prompt, lives)
  );
}

/** The last stand-in that was given the prompt took nothing further in, and ended on a signal during one of the stops. */
function endedDuring(stops: Evidence["stops"], { thread, text }: Prompt, lives: Life[]): boolean {
  const mark = /\[.*?\]/.exec(text)?.[0] ?? text;
  const last = lives.findLast((life) => life.start.thread === thread && readGiven(life).includes(mark));
  const exit = last?.entries.find((entry) => entry.event === "exit");
  if (!last || !exit || exit.status < 128) return false;
  const given = readGiven(last);
  if (/<\w+ \d+>|\[prompt/.test(given.slice(given.lastIndexOf(mark) + mark.length))) return false;
  return stops.some((stop) => stop.started < exit.time && exit.time < stop.ended);
}

/** A stand-in's arguments, then all that was typed into it. */
function readGiven({ start, entries }: Life): string {
  return [...start.argv, ...entries.map((entry) => (entry.event === "input" ? entry.bytes : ""))].join("");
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
function* findOverlaps(lives: Life[], { byHand }: Evidence): Generator<Violation> {
  const lastSeen = ({ start, entries }: Life) => (entries.at(-1) ?? start).time;
  const living = new Map<string, Life[]>();
  for (const life of lives) {
    const { thread, launch, rival, time } = life.start;
    const others = (living.get(thread) ?? []).filter((other) => lastSeen(other) > time);
    living.set(thread, [...others, life]);
    // A writer that is only just being started by hand may be one that Mooring could not have seen.
    const racing = byHand.filter((one) => one.thread === thread && one.from < time && time < (one.first ?? one.until));
    const isRacing = ({ start }: Life) => !start.launch && racing.some(({ from }) => from < start.time);
    const other = others.find((one) => !isRacing(one));
    if (launch && (other || (rival && racing.length === 0))) {
      const beside = other ? `stand-in ${other.start.run}, seen at ${lastSeen(other)}` : "a stand-in that noted no end";
      yield { rule: "two writers", thread, detail: `run ${launch} started at ${time} beside ${beside}` };
    }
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
  const isHere = (one: { thread: string }) => one.thread === thread;
  const written = [...evidence.prompts.filter(isHere), ...evidence.byHand.filter(isHere)].map(({ text }) => text);
  const known = new Set([FIRST_PROMPT, ...written]);
  for (const { text } of saved) {
    if (!known.has(trimSpaces(text)) && !TYPED.test(text)) {
      yield { rule: "prompt text", thread, detail: `nobody wrote ${JSON.stringify(text)}` };
    }
  }
  for (const prompt of evidence.prompts.filter(isHere)) {
    const count = countArrivals(prompt, evidence);
    if (count > 1 || (count === 0 && prompt.acknowledged && !isDoubtful(prompt))) {
      const detail = `${JSON.stringify(prompt.text)}, shown as ${prompt.state}, arrived ${count} times`;
      yield { rule: "prompt count", thread, detail };
    }
  }
}

/** Mooring has said that its delivery was cut off, or that the harness failed on it. */
function isDoubtful({ state }: Prompt): boolean {
  return state === "doubt" || state === "failed";
}

function countArrivals({ thread, text }: Prompt, { transcripts }: Evidence): number {
  const saved = transcripts.flatMap((transcript) => (transcript.thread === thread ? transcript.prompts : []));
  return saved.filter((prompt) => trimSpaces(prompt.text) === text).length;
}

/** Mooring may put a space at either end, so that the harness takes a `!` or an `@` there for text. */
function trimSpaces(text: string): string {
  return text.replace(/^ +| +$/g, "");
}
