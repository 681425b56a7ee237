import type { Thread } from "../../../src/core/thread.js";
import type { Host, Machine } from "../../lab/index.js";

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
