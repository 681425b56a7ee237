import type { Machine } from "../support/lab/machine.js";
import { GUEST_CHECKOUT } from "../support/lab/paths.js";

export const GUEST = `${GUEST_CHECKOUT}/test/bench/guest`;

/** Runs something once, and gives the milliseconds that count. */
export type Contender = () => Promise<number>;

/** One line of the report. */
export interface Finding {
  work: string;
  mooring: string;
  baseline?: string;
  result?: string;
  target?: string;
  met?: boolean;
}

/** Times a command to its exit. `check` sees its output, so that a quick failure cannot pass for a quick answer. */
export async function timeCommand(
  machine: Machine,
  argv: string[],
  check: (output: string) => boolean = () => true,
  expectedStatus = 0,
): Promise<number> {
  const { ms, status, output } = JSON.parse(await machine.must(["python3", `${GUEST}/stopwatch.py`, "exit", ...argv]));
  if (status === expectedStatus && check(output)) return ms;
  throw new Error(`${argv.join(" ")} exited with ${status} and printed:\n${output.slice(0, 2000)}`);
}

export async function timeTerminal(
  machine: Machine,
  mode: "screen" | "tmux" | "echo" | "burst" | "flood" | "paced" | "current" | "behind",
  argv: string[],
  onBytes?: (bytes: number) => void,
): Promise<number> {
  const { ms, bytes } = JSON.parse(await machine.must(["python3", `${GUEST}/stopwatch.py`, mode, ...argv]));
  onBytes?.(bytes);
  return ms;
}

export const hasLines = (count: number) => (output: string) => output.trimEnd().split("\n").length === count;
export const hasThreads = (count: number) => (output: string) => JSON.parse(output).threads.length === count;

/** Each contender's median. They take turns, in alternating order, after one round that does not count. */
export async function race(rounds: number, contenders: Contender[]): Promise<number[]> {
  const lanes = contenders.map((run) => ({ run, times: [] as number[] }));
  for (const { run } of lanes) await run();
  for (let round = 0; round < Number(process.env.BENCH_ROUNDS ?? rounds); round++) {
    for (const { run, times } of round % 2 ? lanes.toReversed() : lanes) times.push(await run());
  }
  return lanes.map(({ times }) => median(times));
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? Number.NaN) + (sorted[sorted.length >> 1] ?? Number.NaN)) / 2;
}

export function showMs(ms: number): string {
  return `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
}

export function compare(work: string, ours = Number.NaN, baseline = Number.NaN, atMost?: number): Finding {
  const judged = atMost === undefined ? {} : { target: `${atMost}x`, met: ours / baseline <= atMost };
  const result = `${(ours / baseline).toFixed(2)}x`;
  return { work, mooring: showMs(ours), baseline: showMs(baseline), result, ...judged };
}

export function annotate(finding: Finding, [ours, baseline]: string[]): Finding {
  return { ...finding, mooring: `${finding.mooring}, ${ours}`, baseline: `${finding.baseline}, ${baseline}` };
}

export function under(work: string, value: number, limit: number, unit: string): Finding {
  return { work, mooring: `${+value.toFixed(1)} ${unit}`, target: `${limit} ${unit}`, met: value <= limit };
}

export interface Peaks {
  megabytes: number;
  descriptors: number;
}

export const CLIENT_PROCESS = "^node .*mooring";
export const HELPER_PROCESS = String.raw`^\S*python3\S* -I -S -X utf8 -c`;

/** Starts to watch the processes that match. The function that it gives stops that, and tells the most any one held. */
export async function watchPeaks(machine: Machine, pattern: string): Promise<() => Promise<Peaks>> {
  const watcher = machine.spawn(["python3", `${GUEST}/peaks.py`, pattern]);
  await watcher.waitFor("watching");
  return async () => {
    watcher.stdin.end();
    const peaks: Peaks = JSON.parse((await watcher.exited).stdout);
    if (peaks.megabytes === 0) throw new Error(`No process on ${machine.name} matched ${pattern}`);
    return peaks;
  };
}
