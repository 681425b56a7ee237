import { basename } from "node:path";
import type { Host } from "../support/lab/host.js";
import { type Contender, compare, type Finding, hasThreads, race, timeCommand } from "./measure.js";
import type { Stage } from "./stage.js";

const [FEW, MANY] = [100, 10_000];
const REMOVED = 20;
/** What noise can add between two hosts that are alike. */
const MARGIN = 1.25;

/** Three hosts: a young one, one with many freed leases, and one with many threads. */
export async function age(stage: Stage): Promise<Finding[]> {
  const { laptop } = stage;
  const [young, leased, full] = await Promise.all([
    stage.store("young", FEW, 4),
    stage.store("leased", FEW, 4),
    stage.store("full", MANY, 4),
  ]);
  const { threads } = await laptop.json(["ls", "leased"]);
  const names = `seq -f ${threads[0].ref.split("@")[1]}-00000000-0000-4000-8000-%012g ${MANY}`;
  await leased.must(`cd .local/state/mooring; mkdir -p run/leases; cd run/leases; ${names} | xargs touch; sync -f .`);

  const remover = async (host: Host): Promise<Contender> => {
    const files = (await host.must(["find", ".claude/projects", "-name", "*.jsonl"])).split("\n");
    const left = files.map((file) => `${host.name}:${basename(file, ".jsonl")}`);
    const argv = () => ["mooring", "rm", "--yes", "--json", ...left.splice(0, REMOVED)];
    return () => timeCommand(laptop, argv(), hasThreads(REMOVED));
  };
  const lister = (host: Host) => () => timeCommand(laptop, ["mooring", "ls", host.name, "--json"], hasThreads(FEW));
  const [listYoung, listLeased] = await race(9, [young, leased].map(lister));
  const [rmYoung, rmLeased, rmFull] = await race(3, await Promise.all([young, leased, full].map(remover)));
  return [
    compare("ls --json with 10,000 freed leases, against none", listLeased, listYoung, MARGIN),
    compare(`rm of ${REMOVED} threads with 10,000 freed leases, against none`, rmLeased, rmYoung, MARGIN),
    compare(`rm of ${REMOVED} threads in a store of 10,000, against one of 100`, rmFull, rmYoung, MARGIN),
  ];
}
