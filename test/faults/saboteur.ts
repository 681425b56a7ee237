import { readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Machine } from "../support/lab/machine.js";
import type { LabProcess } from "../support/lab/process.js";
import { writeByHand } from "./by-hand.js";
import { damageFile, mend, moveStore } from "./damage.js";
import { CLOCK, type Fleet } from "./fleet.js";
import { inside } from "./package-copy.js";
import { CLIENTS, type Fault, pick } from "./plan.js";
import type { Session } from "./session.js";

/** Command lines, with spaces between their arguments. */
const TARGETS = {
  helper: /^\S*python\S* -I -S (?!.*(keeper\/__main__|inside\/\w+|main)\.py)/,
  keeper: /^\S*python\S* .*\/keeper\/__main__\.py/,
  dtach: /^\S*dtach -n/,
  sshd: /^sshd: /,
  engine: /^dockerd /,
};
const CLOCK_OFFSETS = ["+0", "-30", "+30", "-2h", "+2h", "-400d", "+400d"];

/** Long enough for several operations to meet the writer. */
const BY_HAND_LONGER = 3;

interface Victim {
  host: Machine;
  /** As the host numbers it, so that no process outside the lab can be named. */
  pid: string;
  command: string;
}

/** Inflicts faults on a fleet, and undoes them. */
export class Saboteur {
  /** Hosts that are restarting or starting a service, and are left alone meanwhile. */
  readonly #recovering = new Set<Machine>();
  readonly #shells = new Map<Machine, LabProcess>();
  #isDiskFull = false;

  /** Hosts with a damaged file that has not been mended yet. */
  readonly #damaged = new Set<Machine>();
  private readonly fleet: Fleet;

  constructor(private readonly session: Session) {
    this.fleet = session.fleet;
  }

  /** Resolves once the fault is over. False if it found nothing to strike. */
  async inflict(fault: Fault): Promise<boolean> {
    const { kind, lastsMs, choices } = fault;
    const { lab, clients, hosts, clocks, smallDisk } = this.fleet;
    const client = pick(Object.values(clients), choices[0]);
    const { process } = client;
    const current = pick(CLIENTS, choices[0]);
    const host = pick(Object.values(hosts), choices[1]);
    switch (kind) {
      case "kill client":
        await client.kill();
        return process !== undefined;
      case "freeze client":
        process?.signal("SIGSTOP");
        await sleep(lastsMs);
        process?.signal("SIGCONT");
        return process !== undefined;
      case "partition":
        await lab.cut(client.machine, host);
        await sleep(lastsMs);
        await lab.heal(client.machine, host);
        return true;
      case "restart host": {
        const restarted = choices[0] < 0.75 ? hosts.vm2 : hosts.vm3;
        return this.#recover(restarted, () => restarted.reboot());
      }
      case "full disk":
        if (this.#isDiskFull) return false;
        this.#isDiskFull = true;
        await smallDisk.fill();
        await sleep(lastsMs);
        await smallDisk.free();
        this.#isDiskFull = false;
        return true;
      case "wrong clock":
        return this.#setClock(pick(clocks, choices[0]), pick(CLOCK_OFFSETS, choices[1]));
      case "ctrl-c": {
        const request = { operation: { kind }, thread: "", ref: "" };
        return (await clients[current].ask(request, () => {})).outcome === "done";
      }
      case "writer by hand": {
        const thread = pick(this.session.threads, choices[1]);
        return writeByHand(this.session, current, thread, lastsMs * BY_HAND_LONGER, (one) => this.#recovering.has(one));
      }
      case "move store":
        return this.#recover(host, () => moveStore(host));
      case "empty ledger":
      case "overwrite ledger":
      case "cut bytecode":
      case "zero source":
        if (this.#recovering.has(host) || this.#damaged.has(host) || !damageFile(host, kind, choices[0])) return false;
        this.#damaged.add(host);
        await sleep(lastsMs);
        await mend(clients[current].machine, host, kind).catch(({ message }: Error) => {
          this.session.unusable.push({ thread: host.name, detail: message });
        });
        this.#damaged.delete(host);
        return true;
      default:
        return this.#strikeProcess(fault);
    }
  }

  /** A wrong clock is the one fault that lasts. */
  setClocksRight(): void {
    for (const machine of this.fleet.clocks) this.#setClock(machine, "+0");
  }

  async #strikeProcess({ kind, lastsMs, choices }: Fault): Promise<boolean> {
    const [verb, target] = kind.split(" ") as [string, keyof typeof TARGETS];
    const hosts = Object.values(this.fleet.hosts).filter((host) => !this.#recovering.has(host));
    const victims = hosts.flatMap(listProcesses).filter(({ command }) => TARGETS[target].test(command));
    if (victims.length === 0) return false;
    const victim = pick(victims, choices[0]);
    const { host, pid, command } = victim;
    if (verb === "freeze") {
      const shell = this.#signal(victim, "STOP");
      await sleep(lastsMs);
      // After a restart this shell is gone, and so is the process.
      shell.stdin.write(`kill -s CONT ${pid}\n`);
    } else if (target === "engine") {
      return this.#recover(host, () => this.fleet.engine.kill().then(() => this.fleet.engine.restart()));
    } else if (command.includes("[listener]")) {
      const again = `kill -s KILL ${pid}; while [ -n "$(ss -Hltn sport = 22)" ]; do sleep 0.01; done; rm /run/sshd.pid`;
      return this.#recover(host, () => host.must(`${again}; bash -e /etc/lab/boot.d/10-sshd`, { asRoot: true }));
    } else {
      this.#signal(victim, "KILL");
    }
    return true;
  }

  /** Through a shell that stays, since starting a command in a machine would cost more than most operations. */
  #signal({ host, pid }: Victim, signal: string): LabProcess {
    const known = this.#shells.get(host);
    const shell = known && known.status === undefined ? known : host.spawn(["sh"], { asRoot: true });
    this.#shells.set(host, shell);
    shell.stdin.write(`kill -s ${signal} ${pid}\n`);
    return shell;
  }

  async #recover(host: Machine, breakAndMend: () => Promise<unknown>): Promise<boolean> {
    if (this.#recovering.has(host)) return false;
    this.#recovering.add(host);
    await breakAndMend().finally(() => this.#recovering.delete(host));
    return true;
  }

  /** False if the clock was left as it was, or is right again. */
  #setClock(machine: Machine, offset: string): boolean {
    if (this.#recovering.has(machine)) return false;
    const path = inside(machine, CLOCK);
    const before = readFileSync(path, "utf8").trim();
    writeFileSync(`${path}.new`, `${offset}\n`);
    renameSync(`${path}.new`, path);
    return offset !== before && offset !== "+0";
  }
}

/** From the machine's own /proc, which shows its containers too. */
function listProcesses(host: Machine): Victim[] {
  const pids = readdirSync(inside(host, "/proc")).filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => {
    try {
      return { host, pid, command: readFileSync(inside(host, `/proc/${pid}/cmdline`), "utf8").replaceAll("\0", " ") };
    } catch {
      return [];
    }
  });
}
