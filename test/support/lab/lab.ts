import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { type Account, formatDisk, type KeyPair, makeKey, put } from "./disk.js";
import { Host, type HostOptions } from "./host.js";
import { barredCalls, type System } from "./mac.js";
import { Machine, type Slot } from "./machine.js";
import { type Namespaces, startNamespaces } from "./namespaces.js";
import { LAB, SYSTEM_PATH } from "./paths.js";

function accountFrom({ user = "dev", uid = 1000, home = `/home/${user}`, shell = "/bin/bash" }: Partial<Account>) {
  return { user, uid, home, shell };
}

const CUTS = `table bridge lab {
  set cut { type ipv4_addr . ipv4_addr; }
  chain forward { type filter hook forward priority 0; ip saddr . ip daddr @cut drop; }
}`;

/** Machines on a private network, which reaches nothing else. */
export class Lab {
  #state = "";
  #network: Namespaces | undefined;
  #key: KeyPair = { privateKey: "", publicKey: "" };
  readonly #names = new Set<string>();
  readonly #hosts: Host[] = [];
  readonly #macs: Host[] = [];
  readonly #sshFolders: string[] = [];

  /** `system` is that of its hosts, unless one is given another. */
  constructor(readonly system: System = "linux") {}

  async start(): Promise<void> {
    // Machines' users must be able to read what is written for them.
    process.umask(0o022);
    this.#state = mkdtempSync("/var/tmp/mooring-lab-");
    this.#network = await startNamespaces(["bash", "--norc", join(LAB, "guest/network.sh"), this.#state]);
    this.#key = makeKey(join(this.#state, "key"));
    put(join(this.#state, "hosts"), "127.0.0.1 localhost\n");
  }

  /** Ends every process of the lab and removes its files. */
  async stop(): Promise<void> {
    for (const host of this.#hosts) host.mock.close();
    await this.#network?.end();
    this.#network = undefined;
  }

  async barredCalls(): Promise<string[]> {
    return (await Promise.all(this.#macs.map(barredCalls))).flat();
  }

  /** Starts a host, which every client, earlier or later, reaches with `ssh NAME`. */
  async host(name: string, chosen: HostOptions = {}): Promise<Host> {
    const options = { system: this.system, ...chosen };
    const host = await Host.start(this.#slot(name), accountFrom(options), this.#key.publicKey, options);
    this.#publish(host);
    this.#hosts.push(host);
    if (options.system === "mac") this.#macs.push(host);
    for (const folder of this.#sshFolders) introduce(host, folder);
    return host;
  }

  /** Starts a machine with `mooring`, a key, and no harness. */
  async client(name: string, options: Partial<Account> = {}): Promise<Machine> {
    const slot = this.#slot(name);
    const account = accountFrom(options);
    formatDisk(slot.disk, name, account, {
      ".ssh/id_ed25519": this.#key.privateKey,
      ".ssh/id_ed25519.pub": `${this.#key.publicKey}\n`,
      ".ssh/config": "",
      ".ssh/known_hosts": "",
    });
    const folder = join(slot.disk, "root", account.home, ".ssh");
    this.#sshFolders.push(folder);
    for (const host of this.#hosts) introduce(host, folder);
    const client = new Machine(slot, account);
    this.#publish(client);
    await client.boot();
    return client;
  }

  /** Silently drops every packet between two machines, also across reboots, until `heal`. */
  async cut(a: Machine, b: Machine): Promise<void> {
    this.#changeCuts(["add"], a, b);
  }

  async heal(a: Machine, b: Machine): Promise<void> {
    // Adding first makes it harmless to heal a link that is whole.
    this.#changeCuts(["add", "delete"], a, b);
  }

  /** Limits what each of the machines sends, until its next boot, with a queue like a modem's. */
  async throttle(machines: Machine[], kilobitsPerSecond: number): Promise<void> {
    const limit = `tc qdisc replace dev eth0 root tbf rate ${kilobitsPerSecond}kbit burst 4kb latency 300ms`;
    await Promise.all(machines.map((machine) => machine.must(limit, { asRoot: true })));
  }

  #changeCuts(verbs: string[], { address: a }: Machine, { address: b }: Machine): void {
    const changes = verbs.map((verb) => `${verb} element bridge lab cut { ${a} . ${b}, ${b} . ${a} }`);
    const rules = [CUTS, "flush chain bridge lab forward", CUTS, ...changes].join("\n");
    execFileSync("nsenter", [`--target=${this.#networkPid}`, "--net", "nft", rules], { env: { PATH: SYSTEM_PATH } });
  }

  get #networkPid(): number {
    if (!this.#network) throw new Error("The lab is not running: start machines in beforeAll or in a test");
    return this.#network.pid;
  }

  #slot(name: string): Slot {
    if (this.#names.has(name)) throw new Error(`The lab already has a machine called ${name}`);
    const number = this.#names.add(name).size;
    return { name, number, networkPid: this.#networkPid, disk: join(this.#state, `m${number}`) };
  }

  #publish(machine: Machine): void {
    appendFileSync(join(this.#state, "hosts"), `${machine.address} ${machine.name}\n`);
  }
}

function introduce(host: Host, sshFolder: string): void {
  appendFileSync(join(sshFolder, "config"), `Host ${host.name}\n  User ${host.user}\n`);
  appendFileSync(join(sshFolder, "known_hosts"), `${host.name},${host.address} ${host.hostKey}\n`);
}

export async function startLab(): Promise<Lab> {
  const lab = new Lab();
  await lab.start();
  return lab;
}
