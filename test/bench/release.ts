import { LabEngine } from "../support/lab/engine.js";
import { eventually } from "../support/lab/eventually.js";
import type { Machine } from "../support/lab/machine.js";
import { releasedClient } from "../support/lab/release.js";
import { compare, type Finding, hasLines, race, timeCommand, timeTerminal } from "./measure.js";
import type { Stage } from "./stage.js";

/** The spread of two runs of one program here. */
const NO_WORSE = 1.1;

/** Times this checkout against the release, each with a client, a helper and keepers of its own. */
export async function release(stage: Stage): Promise<Finding[]> {
  const clients = [stage.laptop, await releasedClient(stage.lab, "released")];
  const versus = async (work: string, rounds: number, time: (client: Machine, at: number) => Promise<number>) => {
    const [ours, released] = await race(
      rounds,
      clients.map((client, at) => () => time(client, at)),
    );
    return compare(`${work}, against the release`, ours, released, NO_WORSE);
  };
  await stage.agentHost();
  const [short, long] = [await startEach(clients, 50_000), await startEach(clients, 4_000_000)];
  const attached = (mode: "screen" | "burst" | "paced", refs: string[]) => (client: Machine, at: number) =>
    timeTerminal(client, mode, ["mooring", "resume", refs[at] ?? ""]);
  const findings = [
    await versus("reattach, after 50 KB of output", 21, attached("screen", short)),
    await versus("reattach, after 4 MB of output", 21, attached("screen", long)),
    await versus("keystroke echo, no pause", 7, attached("burst", short)),
    await versus("100 MB of output, 1 MB at a time", 5, attached("paced", long)),
  ];

  // A host for each, since the two would rewrite each other's summaries.
  await Promise.all([stage.large(), stage.store("large2", 5000, 160)]);
  const list = (client: Machine, at: number) =>
    timeCommand(client, ["mooring", "ls", at ? "large2" : "large", "--limit", "50"], hasLines(51));
  findings.push(await versus("ls --limit 50", 21, list));

  const vm = await stage.lab.host("engine", { harnesses: [] });
  const image = await (await LabEngine.start(vm)).standInImage();
  let count = 0;
  const create = ["mooring", "new", "claude", "--host", "engine", "--image", image, "--detach", "--sandbox"];
  findings.push(await versus("new --sandbox --detach", 9, (client) => timeCommand(client, [...create, `s${++count}`])));
  await vm.must("docker ps -q | xargs docker rm -f");
  return findings;
}

async function startEach(clients: Machine[], history: number): Promise<string[]> {
  const refs: string[] = [];
  for (const client of clients) {
    const { thread } = await client.json([
      "new",
      "claude",
      "--host",
      "vm",
      "--detach",
      "--prompt",
      `/flood ${history}`,
    ]);
    await eventually(async () => (await client.must(["mooring", "peek", thread.ref])).includes("FLOODED"));
    refs.push(thread.ref);
  }
  return refs;
}
