import { installed } from "../support/lab/packages.js";
import { compare, type Finding, hasLines, hasThreads, race, timeCommand } from "./measure.js";
import { FLEET_HOSTS, FLEET_THREADS, LARGE_THREADS, type Stage } from "./stage.js";

export async function ls(stage: Stage): Promise<Finding[]> {
  const host = await stage.large();
  const sdk = `${await installed("claude")}/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs`;
  const script = `import { listSessions } from "${sdk}"; console.log(JSON.stringify({ threads: await listSessions() }));`;
  await host.write("list.mjs", script);
  const list = () => timeCommand(stage.laptop, ["mooring", "ls", "large", "--json"], hasThreads(LARGE_THREADS));
  const baseline = () => timeCommand(stage.laptop, ["ssh", "large", "node", "list.mjs"], hasThreads(LARGE_THREADS));
  const [first, firstBaseline] = await race(11, [() => stage.forget(host).then(list), baseline]);
  const [again, againBaseline] = await race(11, [list, baseline]);
  return [
    compare("ls --json, first contact", first, firstBaseline, 0.25),
    compare("ls --json, again", again, againBaseline, 0.15),
  ];
}

export async function limit(stage: Stage): Promise<Finding[]> {
  await stage.large();
  const [ours, baseline] = await race(15, [
    () => timeCommand(stage.laptop, ["mooring", "ls", "large", "--limit", "50"], hasLines(51)),
    () => timeCommand(stage.laptop, ["ssh", "large", "true"]),
  ]);
  return [compare("ls --limit 50", ours, baseline, 1.5)];
}

export async function cached(stage: Stage): Promise<Finding[]> {
  await stage.large();
  await stage.laptop.must(["mooring", "ls", "large", "--limit", "1"]);
  const [ours, baseline] = await race(25, [
    () => timeCommand(stage.laptop, ["mooring", "ls", "large", "--cached", "--limit", "50"], hasLines(51)),
    () => timeCommand(stage.laptop, ["node", "-e", "0"]),
  ]);
  return [compare("ls --cached --limit 50", ours, baseline, 2.5)];
}

export async function fleet(stage: Stage): Promise<Finding[]> {
  const names = await stage.fleet();
  await stage.laptop.write("fleet.txt", names.join("\n"));
  const [ours, baseline] = await race(5, [
    () => timeCommand(stage.laptop, ["mooring", "ls", ...names], hasLines(FLEET_HOSTS * FLEET_THREADS + 1)),
    () => timeCommand(stage.laptop, ["xargs", "-a", "fleet.txt", "-P", "50", "-I", "HOST", "ssh", "HOST", "true"]),
  ]);
  return [compare(`ls of ${FLEET_HOSTS} hosts`, ours, baseline, 1)];
}
