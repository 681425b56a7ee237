import { standIn } from "../support/lab/harnesses/stand-in.js";
import type { Host } from "../support/lab/host.js";
import type { Lab } from "../support/lab/lab.js";
import type { Machine } from "../support/lab/machine.js";
import { GUEST } from "./measure.js";

export const LARGE_THREADS = 5000;
export const FLEET_HOSTS = 50;
export const FLEET_THREADS = 100;

/** The machines that the rows share, each made when a row first needs it. */
export class Stage {
  readonly #made = new Map<string, Promise<unknown>>();

  constructor(
    readonly lab: Lab,
    readonly laptop: Machine,
  ) {}

  once<T>(name: string, make: () => Promise<T>): Promise<T> {
    if (!this.#made.has(name)) this.#made.set(name, make());
    return this.#made.get(name) as Promise<T>;
  }

  /** A host with a Claude store. Threads under 12 KB have one turn and no context. */
  store(name: string, threads: number, kilobytes: number): Promise<Host> {
    return this.once(name, async () => {
      const host = await this.lab.host(name, { harnesses: [] });
      // Unwritten pages would be flushed in the middle of some measurement.
      await host.must(`python3 ${GUEST}/make_store.py ${threads} ${kilobytes}; sync -f .claude`);
      return host;
    });
  }

  large(): Promise<Host> {
    return this.store("large", LARGE_THREADS, 160);
  }

  /** A host whose `claude` is the stand-in. */
  agentHost(): Promise<Host> {
    return this.once("vm", () => this.lab.host("vm", { harnesses: [standIn] }));
  }

  async fleet(): Promise<string[]> {
    const names = Array.from({ length: FLEET_HOSTS }, (_, index) => `fleet${index}`);
    for (let at = 0; at < names.length; at += 2) {
      await Promise.all(names.slice(at, at + 2).map((name) => this.store(name, FLEET_THREADS, 16)));
    }
    return names;
  }

  /** As if Mooring had never run on the client or on the host: no helper, no bytecode, no catalog, no code cache. */
  async forget(host: Host): Promise<void> {
    await Promise.all([host.must("rm -rf .local/state/mooring"), this.laptop.must("rm -rf .cache/mooring")]);
  }
}
