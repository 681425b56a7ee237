import { installed } from "../support/lab/packages.js";
import { compare, type Finding, hasLines, hasThreads, race, timeCommand } from "./measure.js";
import { LARGE_THREADS, type Stage } from "./stage.js";

/** make_store.py puts this word in one thread in 250, and gives each thread three replies of 200 tokens. */
const RARE = { word: "heliotrope", threads: LARGE_THREADS / 250 };
const OUTPUT_TOKENS = LARGE_THREADS * 3 * 200;

/** The client has no catalog, and the host no summaries. The helper and the compiled code stay. */
async function forgetReading(stage: Stage): Promise<void> {
  const host = await stage.large();
  await Promise.all([
    host.must("rm -rf .local/state/mooring/cache"),
    stage.laptop.must("rm -f .cache/mooring/catalog*"),
  ]);
}

export async function usage(stage: Stage): Promise<Finding[]> {
  const { laptop } = stage;
  await stage.large();
  const peer = ["ssh", "large", `${await installed("ccusage")}/ccusage`, "--offline", "--json"];
  const baseline = () => timeCommand(laptop, peer, (text) => JSON.parse(text).totals.outputTokens === OUTPUT_TOKENS);
  const argv = ["mooring", "usage", "large", "--json"];
  const count = () => timeCommand(laptop, argv, (text) => JSON.parse(text).total.output === OUTPUT_TOKENS);
  const [first, cold, firstBaseline] = await race(7, [
    () => laptop.must("rm -f .cache/mooring/catalog*").then(count),
    () => forgetReading(stage).then(count),
    baseline,
  ]);
  const [again, againBaseline] = await race(11, [count, baseline]);
  return [
    compare("usage, with no catalog", first, firstBaseline, 2),
    compare("the same, and no summaries on the host", cold, firstBaseline),
    compare("usage, again", again, againBaseline, 0.6),
  ];
}

export async function search(stage: Stage): Promise<Finding[]> {
  const { laptop } = stage;
  await stage.large();
  const argv = ["mooring", "search", RARE.word, "--host", "large", "--json"];
  const find = (...more: string[]) => timeCommand(laptop, [...argv, ...more], hasThreads(RARE.threads));
  const baseline = () =>
    timeCommand(laptop, ["ssh", "large", "rg", "-l", RARE.word, ".claude/projects"], hasLines(RARE.threads));
  const [first, cold, firstBaseline] = await race(7, [
    () => laptop.must("rm -f .cache/mooring/catalog*").then(() => find()),
    () => forgetReading(stage).then(() => find()),
    baseline,
  ]);
  const [second, third] = [await find(), await find()];
  const [ours, oursCached, againBaseline] = await race(11, [find, () => find("--cached"), baseline]);
  return [
    compare("search, with no catalog", first, firstBaseline, 4),
    compare("the same, and no summaries on the host", cold, firstBaseline),
    compare("the second search (one run)", second, firstBaseline),
    compare("the third, which completes the index (one run)", third, firstBaseline),
    compare("search, indexed", ours, againBaseline, 1),
    compare("search --cached", oursCached, againBaseline, 0.25),
  ];
}
