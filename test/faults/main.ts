// `npm run faults`: see docs/internals/fault-campaign.md.
import { randomInt } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InvalidArgumentError, Option, program } from "commander";
import pLimit from "p-limit";
import { startLab } from "../support/lab/lab.js";
import { findObstacle } from "../support/lab/obstacle.js";
import { setup } from "../support/lab/setup.js";
import { type Round, runRound } from "./campaign.js";
import { startFleet, usePackage } from "./fleet.js";
import { SAFEGUARD_NAMES, type Safeguard } from "./package-copy.js";
import { report, summarise } from "./report.js";

/** Few enough that a host still lists each prompt when the round ends, and that transcripts stay short. */
const MAX_ROUND_SIZE = 2500;

interface Options {
  seed: number;
  operations: number;
  rounds?: number;
  labs: number;
  minutes?: number;
  without?: Safeguard;
  record?: string;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

const options = program
  .name("npm run faults --")
  .description("Runs random operations under random faults in the lab, and checks Mooring's promises.")
  .addOption(
    new Option("--seed <number>", "that of the first round").argParser(wholeNumber).default(randomInt(1e6), "random"),
  )
  .option("--operations <number>", "how many to run", wholeNumber, 10_000)
  .option("--rounds <number>", "divide them among at least this many", wholeNumber)
  .option("--labs <number>", "how many rounds run at once", wholeNumber, 1)
  .option("--minutes <number>", "start no round after this long", wholeNumber)
  .addOption(new Option("--without <safeguard>", "remove one, in a copy of the package").choices(SAFEGUARD_NAMES))
  .option("--record <folder>", "write each round's operations, faults and evidence there, as SEED.json")
  .parse()
  .opts<Options>();
const { seed, operations, labs, minutes = Infinity, without, record } = options;
const roundCount = Math.max(options.rounds ?? 1, Math.ceil(operations / MAX_ROUND_SIZE));

const obstacle = findObstacle();
if (obstacle) program.error(`Cannot start the lab: ${obstacle}.`);
console.error(`Seed ${seed}`);
setup();
if (record) mkdirSync(record, { recursive: true });

const rounds: Round[] = [];

async function play(number: number): Promise<void> {
  if (process.uptime() > minutes * 60) return;
  const lab = await startLab();
  try {
    const fleet = await startFleet(lab);
    if (without) await usePackage(fleet, without);
    const round = await runRound(fleet, seed + number, Math.ceil(operations / roundCount));
    rounds.push(round);
    console.error(summarise(round));
    if (record) writeFileSync(join(record, `${round.seed}.json`), JSON.stringify(round));
  } finally {
    await lab.stop();
  }
}

const limit = pLimit(Math.max(labs, 1));
const played = Array.from({ length: roundCount }, (_, number) => limit(play, number));
// A lab that breaks down must not take the figures of the other rounds with it.
const ends = await Promise.allSettled(played);
const breakdowns = ends.flatMap((end) => (end.status === "rejected" ? [end.reason] : []));
console.log(report(rounds));
for (const error of breakdowns) console.error("A lab broke down:", error);
const isSound = rounds.every(({ violations, crashes }) => violations.length + crashes.length === 0);
process.exitCode = isSound && breakdowns.length === 0 ? 0 : 1;
