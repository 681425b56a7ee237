// `npm run faults`: see docs/internals/fault-campaign.md.
import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { InvalidArgumentError, Option, program } from "commander";
import { startLab } from "../support/lab/lab.js";
import { findObstacle } from "../support/lab/obstacle.js";
import { setup } from "../support/lab/setup.js";
import { runCampaign } from "./campaign.js";
import { startFleet, usePackage } from "./fleet.js";
import { SAFEGUARD_NAMES, type Safeguard } from "./package-copy.js";
import { report } from "./report.js";

const PROGRESS_EVERY = 250;

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

const { seed, operations, without, record } = program
  .name("npm run faults --")
  .description("Runs random operations under random faults in the lab, and checks Mooring's promises.")
  .addOption(new Option("--seed <number>", "what to replay").argParser(wholeNumber).default(randomInt(1e6), "random"))
  .option("--operations <number>", "how many to run", wholeNumber, 10_000)
  .addOption(new Option("--without <safeguard>", "remove one, in a copy of the package").choices(SAFEGUARD_NAMES))
  .option("--record <file>", "write every operation, every fault and the evidence there, as JSON")
  .parse()
  .opts<{ seed: number; operations: number; without?: Safeguard; record?: string }>();

const obstacle = findObstacle();
if (obstacle) program.error(`Cannot start the lab: ${obstacle}.`);
console.error(`Seed ${seed}`);
setup();
const lab = await startLab();
try {
  const fleet = await startFleet(lab);
  if (without) await usePackage(fleet, without);
  const campaign = await runCampaign(fleet, seed, operations, (done, faults) => {
    if (done % PROGRESS_EVERY === 0) console.error(`${done} operations, ${faults} faults`);
  });
  console.log(report(campaign));
  if (record) writeFileSync(record, JSON.stringify(campaign));
  process.exitCode = campaign.violations.length + campaign.crashes.length > 0 ? 1 : 0;
} finally {
  await lab.stop();
}
