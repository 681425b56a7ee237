import { LabEngine } from "../support/lab/engine.js";
import { eventually } from "../support/lab/eventually.js";
import { GUEST_CHECKOUT } from "../support/lab/paths.js";
import { annotate, compare, type Finding, median, race, showMs, timeCommand, timeTerminal } from "./measure.js";
import type { Stage } from "./stage.js";

const STAND_IN = `${GUEST_CHECKOUT}/test/support/lab/guest/stand-in/claude`;

/** The commands that attach to a stand-in under Mooring, and to another under plain dtach. */
export type Attach = (host: string) => [ours: string[], baseline: string[]];

/** Starts both stand-ins. Each has printed `history` bytes, which only Mooring brings back. */
export function startAgents(stage: Stage, history = 50_000): Promise<Attach> {
  return stage.once(`agents ${history}`, async () => {
    const vm = await stage.agentHost();
    const [prompt, socket] = [`/flood ${history}`, `plain-${history}.sock`];
    const { thread } = await stage.laptop.json(["new", "claude", "--host", "vm", "--detach", "--prompt", prompt]);
    await vm.must(["dtach", "-n", socket, "claude", prompt]);
    await eventually(async () => (await stage.laptop.must(["mooring", "peek", thread.ref])).includes("FLOODED"));
    return (host) => [
      ["mooring", "resume", thread.ref.replace(/^vm:/, `${host}:`)],
      ["ssh", "-t", host, "dtach", "-a", socket, "-r", "ctrl_l"],
    ];
  });
}

async function raceTerminals(stage: Stage, rounds: number, mode: "screen" | "echo" | "burst", history?: number) {
  const commands = (await startAgents(stage, history))("vm");
  return race(
    rounds,
    commands.map((argv) => () => timeTerminal(stage.laptop, mode, argv)),
  );
}

export async function reattach(stage: Stage): Promise<Finding[]> {
  const [ours, baseline] = await raceTerminals(stage, 11, "screen");
  const [full, fullBaseline] = await raceTerminals(stage, 11, "screen", 4_000_000);
  return [
    compare("reattach, after 50 KB of output", ours, baseline, 1.5),
    compare("reattach, after 4 MB of output", full, fullBaseline, 1.5),
  ];
}

export async function echo(stage: Stage): Promise<Finding[]> {
  const measure = async (work: string, mode: "echo" | "burst"): Promise<Finding> => {
    const [ours = Number.NaN, baseline = Number.NaN] = await raceTerminals(stage, 9, mode);
    const more = ours - baseline;
    return { ...compare(work, ours, baseline), result: `+${showMs(more)}`, target: "+1 ms", met: more <= 1 };
  };
  return [await measure("keystroke echo, 5 ms apart", "echo"), await measure("keystroke echo, no pause", "burst")];
}

export async function output(stage: Stage): Promise<Finding[]> {
  const commands = (await startAgents(stage, 4_000_000))("vm");
  const measure = async (work: string, mode: "flood" | "paced", leastBytes: number): Promise<Finding> => {
    const arrived = commands.map((): number[] => []);
    const [ours, baseline] = await race(
      5,
      commands.map((argv, at) => () => timeTerminal(stage.laptop, mode, argv, (bytes) => arrived[at]?.push(bytes))),
    );
    const shown = arrived.map((counts) => `${(median(counts) / 1e6).toFixed(0)} MB shown`);
    const finding = annotate(compare(work, ours, baseline, 1.5), shown);
    return { ...finding, met: finding.met && arrived.flat().every((bytes) => bytes >= leastBytes) };
  };
  // A keeper skips a client that falls behind, which flatters the first figure. In the second every byte must arrive.
  return [await measure("100 MB of output", "flood", 0), await measure("the same, 1 MB at a time", "paced", 100e6)];
}

export async function sandbox(stage: Stage): Promise<Finding[]> {
  const vm = await stage.lab.host("docker", { harnesses: [] });
  const engine = await LabEngine.start(vm);
  const image = await engine.standInImage();
  let count = 0;
  const create = () => ["mooring", "new", "claude", "--host", "docker", "--sandbox", `s${++count}`, "--image", image];
  const [ours, container = Number.NaN, harness = Number.NaN] = await race(7, [
    () =>
      timeCommand(stage.laptop, [...create(), "--detach", "--json"], (text) => JSON.parse(text).status === "started"),
    () => timeCommand(stage.laptop, ["ssh", "docker", "docker", "run", "-d", image, "sleep", "infinity"]),
    () => timeTerminal(vm, "screen", [STAND_IN]),
  ]);
  await vm.must("docker ps -q | xargs docker rm -f");
  return [compare("new --sandbox --detach", ours, container + harness, 1.5)];
}
