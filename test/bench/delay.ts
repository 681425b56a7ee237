import { eventually } from "../support/lab/eventually.js";
import type { Host } from "../support/lab/host.js";
import {
  annotate,
  type Contender,
  compare,
  type Finding,
  GUEST,
  hasLines,
  median,
  race,
  timeCommand,
  timeTerminal,
} from "./measure.js";
import { startAgents } from "./running.js";
import type { Stage } from "./stage.js";

const ROUND_TRIP_MS = 50;

/** Makes `far-NAME` a distant way to the host, and gives a function that races two commands over it. */
async function placeFarAway({ laptop }: Stage, host: Host, port: number) {
  const relay = laptop.spawn(["node", `${GUEST}/delay.mjs`, String(port), host.name, String(ROUND_TRIP_MS)]);
  await relay.waitFor("relaying");
  const entry = `Host far-${host.name}\n  HostName 127.0.0.1\n  Port ${port}\n  HostKeyAlias ${host.name}\n`;
  await laptop.write(".ssh/config", entry, { append: true });
  const counts = () => relay.output().split("\n").slice(0, -1).map(Number);
  return async (work: string, contenders: Contender[]): Promise<Finding> => {
    const trips = contenders.map((): number[] => []);
    const counted = contenders.map((run, index) => async () => {
      const before = counts().length;
      const ms = await run();
      await eventually(() => counts().length > before);
      trips[index]?.push(counts().at(-1) ?? Number.NaN);
      // The host must have seen this client go before the next one comes.
      await laptop.must(["ssh", host.name, "true"]);
      return ms;
    });
    const finding = compare(`${work}, ${ROUND_TRIP_MS} ms away`, ...((await race(3, counted)) as [number, number]));
    return annotate(
      finding,
      trips.map((seen) => `${median(seen)} round trips`),
    );
  };
}

export async function delay(stage: Stage): Promise<Finding[]> {
  const { laptop } = stage;
  const [large, vm, attach] = await Promise.all([stage.large(), stage.agentHost(), startAgents(stage)]);
  const [overLarge, overVm] = [await placeFarAway(stage, large, 2201), await placeFarAway(stage, vm, 2202)];
  const list = () => timeCommand(laptop, ["mooring", "ls", "far-large", "--limit", "50"], hasLines(51));
  const login = () => timeCommand(laptop, ["ssh", "far-large", "true"]);
  return [
    await overLarge("ls --limit 50, first contact", [() => stage.forget(large).then(list), login]),
    await overLarge("ls --limit 50", [list, login]),
    await overVm(
      "reattach",
      attach("far-vm").map((argv) => () => timeTerminal(laptop, "screen", argv)),
    ),
  ];
}
