import { setTimeout as sleep } from "node:timers/promises";
import type { Listing } from "../../src/core/thread.js";
import { nameCrowd } from "./crowd.js";
import {
  CLIENT_PROCESS,
  compare,
  type Finding,
  HELPER_PROCESS,
  hasThreads,
  race,
  showMs,
  timeCommand,
  under,
  watchPeaks,
} from "./measure.js";
import { startAgents } from "./running.js";
import { FLEET_HOSTS, FLEET_THREADS, LARGE_THREADS, type Stage } from "./stage.js";

const IDLE_S = 10;

/** Both stores have small files, so that only the number of threads differs. */
export async function tenfold(stage: Stage): Promise<Finding[]> {
  const { laptop } = stage;
  const sizes = { tenfold: 10 * LARGE_THREADS, onefold: LARGE_THREADS };
  const stores = await Promise.all(
    Object.entries(sizes).map(async ([name, threads]) => {
      const host = await stage.store(name, threads, 4);
      const list = () => timeCommand(laptop, ["mooring", "ls", name, "--json"], hasThreads(threads));
      const search = () =>
        timeCommand(laptop, ["mooring", "search", "heliotrope", "--host", name, "--json"], hasThreads(threads / 250));
      return { host, threads, list, search, first: () => stage.forget(host).then(list) };
    }),
  );
  const times = (pick: "first" | "list") =>
    race(
      3,
      stores.map((store) => store[pick]),
    ) as Promise<[number, number]>;
  const findings = [
    compare("ls --json of 50,000 threads against 5,000, first contact", ...(await times("first")), 10),
    compare("ls --json of 50,000 threads against 5,000, again", ...(await times("list")), 10),
  ];
  for (const { host, threads, first, list, search } of stores) {
    const [client, helper] = await Promise.all([watchPeaks(laptop, CLIENT_PROCESS), watchPeaks(host, HELPER_PROCESS)]);
    for (const run of [first, list, search]) await run();
    const what = `peak over ls and a first search of ${threads.toLocaleString("en")} threads`;
    findings.push(
      under(`client, ${what}`, (await client()).megabytes, 300, "MB"),
      under(`helper, ${what}`, (await helper()).megabytes, 150, "MB"),
    );
  }
  return findings;
}

export async function keeper(stage: Stage): Promise<Finding[]> {
  const [[, , thread = ""]] = (await startAgents(stage, 4_000_000))("vm");
  // For this the keeper plays its whole buffer on a grid.
  await stage.laptop.must(["mooring", "send", thread, "hello", "--wait"]);
  const vm = await stage.agentHost();
  const keepers = await vm.processes(/^\S*python3\S* .*keeper/);
  if (keepers.length === 0) throw new Error("There is no keeper to measure");
  const readAll = (file: string) =>
    Promise.all(keepers.map(({ pid }) => vm.read(`/proc/${pid}/${file}`, { asRoot: true })));
  const cpuMs = async () => (await readAll("schedstat")).map((text) => Number.parseInt(text, 10) / 1e6);
  // A keeper looks a few more times after its harness's last output.
  await sleep(IDLE_S * 1000);
  const before = await cpuMs();
  await sleep(IDLE_S * 1000);
  const used = (await cpuMs()).map((ms, index) => ms - (before[index] ?? 0));
  const peaks = (await readAll("status")).map((text) => (Number(/VmHWM:\s*(\d+)/.exec(text)?.[1]) * 1024) / 1e6);
  return [
    under("keeper, peak memory with a full buffer and a screen", Math.max(...peaks), 25, "MB"),
    under(`keeper, CPU in ${IDLE_S} idle seconds`, Math.max(...used), 0, "ms"),
  ];
}

export async function crowd(stage: Stage): Promise<Finding[]> {
  const { lab, laptop } = stage;
  const names = await nameCrowd(lab, laptop, await stage.fleet(), { alive: 190, broken: 10 });
  const isRight = (text: string): boolean => {
    const { hosts, threads }: Listing = JSON.parse(text);
    const asExpected = hosts.every(({ name, status }) => status === (name.startsWith("alive") ? "ok" : "unreachable"));
    return asExpected && threads.length === FLEET_HOSTS * FLEET_THREADS;
  };
  await laptop.must(["mooring", "ls", "--limit", "1", ...(await stage.fleet())]);
  const client = await watchPeaks(laptop, CLIENT_PROCESS);
  const ms = await timeCommand(laptop, ["mooring", "ls", "--json", ...names], isRight, 6);
  const { megabytes, descriptors } = await client();
  return [
    { work: "ls of 200 hosts, ten dead or hung (one run)", mooring: showMs(ms) },
    under("the same, client's peak memory", megabytes, 300, "MB"),
    under("the same, client's peak descriptors", descriptors, 256, "open"),
  ];
}
