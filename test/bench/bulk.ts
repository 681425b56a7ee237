import { compare, type Finding, hasThreads, median, timeCommand } from "./measure.js";
import type { Stage } from "./stage.js";

const THREADS = 1000;
const ROUNDS = 3;

/** Each round deletes the whole store and brings it back. */
export async function bulk(stage: Stage): Promise<Finding[]> {
  const { laptop } = stage;
  const { name } = await stage.store("old", THREADS, 160);
  const remove = ["mooring", "rm", "--older-than", "30m", "--host", name, "--yes", "--json"];
  const restore = ["mooring", "trash", "restore", "--last", "--json"];
  const [logins, removals, restores]: [number[], number[], number[]] = [[], [], []];
  // The first round counts too, since only it has to make the threads' lease files.
  await laptop.must(["mooring", "ls", name, "--limit", "1"]);
  for (let round = 0; round < Number(process.env.BENCH_ROUNDS ?? ROUNDS); round++) {
    logins.push(await timeCommand(laptop, ["ssh", name, "true"]));
    removals.push(await timeCommand(laptop, remove, hasThreads(THREADS)));
    logins.push(await timeCommand(laptop, ["ssh", name, "true"]));
    restores.push(await timeCommand(laptop, restore, hasThreads(THREADS)));
  }
  return [
    compare("rm --older-than of 1,000 threads, the first time", removals[0], median(logins), 25),
    compare("the same, median", median(removals), median(logins), 25),
    compare("trash restore --last of them", median(restores), median(logins)),
  ];
}
