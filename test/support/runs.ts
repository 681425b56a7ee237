import { beforeAll, expect } from "vitest";
import type { Thread } from "../../src/core/thread.js";
import { eventually, type Host, type HostOptions, journal, type Lab, type Machine, standIn } from "./lab/index.js";

export const STATE = ".local/state/mooring";

/** The thread's row in `ls --all`, if it has one. */
export async function listed(client: Machine, id: string, host = "vm1"): Promise<Thread> {
  return (await client.json(["ls", host, "--all"])).threads.find((thread: Thread) => thread.id === id);
}

/** What a failing command printed under `--json`, with its exit status. */
export async function refusal(client: Machine, args: string[]) {
  const { status, stdout } = await client.mooring(["--json", ...args]);
  return { status, ...JSON.parse(stdout).error };
}

/** The keeper's record of a run. */
export async function record(host: Host, run: string) {
  return JSON.parse(await host.read(`${STATE}/run/runs/${run}/record.json`));
}

/** Waits until the thread's run is idle and nobody controls it, and gives its record. */
export async function settled(client: Machine, host: Host, id: string) {
  await eventually(async () => {
    expect(await listed(client, id, host.name)).toMatchObject({ activity: "idle", run: { controller: null } });
  });
  return record(host, (await listed(client, id, host.name)).run?.id ?? "");
}

/** Waits for the stand-in of a run to start: on a busy machine `--detach` returns sooner, once it has lived for 2 s. */
export function startOf(host: Host, run: string) {
  return eventually(async () => (await journal(host, "start")).find(({ launch }) => launch === run) ?? null);
}

/** The lines that stand-ins were given for one thread, in order. */
export async function turns(host: Host, id: string): Promise<string[]> {
  return (await journal(host, "turn")).filter(({ thread }) => thread === id).map(({ text }) => text);
}

export async function isAlive(host: Host, pid: number): Promise<boolean> {
  return (await host.processes()).some((process) => process.pid === pid && process.state !== "Z");
}

/** Two clients that have added one host with the stand-in. They are there once the suite has started. */
export function useFleet(lab: Lab, options: HostOptions = { harnesses: [standIn] }) {
  const fleet = {} as { laptop: Machine; desktop: Machine; vm: Host };
  beforeAll(async () => {
    const [laptop, desktop, vm] = await Promise.all([
      lab.client("laptop"),
      lab.client("desktop"),
      lab.host("vm1", options),
    ]);
    await Promise.all([laptop, desktop].map((client) => client.must("mooring host add vm1")));
    Object.assign(fleet, { laptop, desktop, vm });
  });
  return fleet;
}

/** A new stand-in thread, attached from `client`. */
export async function attached(client: Machine, host: Host, args: string[] = []) {
  const id = await host.seed("claude", "app", "first");
  const terminal = client.terminal(["mooring", "resume", `${host.name}:${id}`, ...args]);
  await terminal.waitFor(`READY ${id}`);
  return { id, terminal, name: `${host.name}:${id}` };
}
