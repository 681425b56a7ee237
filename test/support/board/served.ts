import type { LabProcess, Machine } from "../lab/index.js";
import { GUEST_CHECKOUT } from "../lab/paths.js";

/** Starts `mooring serve` on a free port of a lab machine. */
export async function serve(machine: Machine, args: string[]): Promise<{ url: string; process: LabProcess }> {
  const process = machine.spawn(["mooring", "serve", "--port", "0", ...args]);
  const [, url = ""] = /listening on (\S+) /.exec(await process.waitFor(/listening on \S+ /)) ?? [];
  return { url, process };
}

export function makeToken(machine: Machine, args: string[] = []): Promise<string> {
  return machine.must(["mooring", "board", "token", "create", ...args]);
}

/** What reporters.mjs is to do. Each call goes to every one of `urls` at once. */
export interface Plan {
  urls: string[];
  token: string;
  /** Sessions of the same name are the same sessions. */
  name: string;
  sessions: number;
  calls: number;
  entriesPerCall: number;
  /** The time from the start of a session's call to the start of its next. */
  everyMs?: number;
  /** Read every entry back at the end. */
  verify?: boolean;
}

export interface Report {
  /** The keys of the entries that some server acknowledged, and how many they are. */
  keys: string[];
  acknowledged: number;
  /** How many entries the servers said were new. */
  recorded: number;
  stored: string[];
  failures: string[];
  latenciesMs: number[];
  elapsedMs: number;
}

export function report(machine: Machine, plan: Plan): { process: LabProcess; result: Promise<Report> } {
  const process = machine.spawn(["node", `${GUEST_CHECKOUT}/test/support/board/reporters.mjs`, JSON.stringify(plan)]);
  const result = process.exited.then(({ status, stdout, stderr }) => {
    if (status !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  });
  return { process, result };
}
