import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import { join, posix } from "node:path";
import { promisify } from "node:util";
import type { Account } from "./disk.js";
import { type Namespaces, startNamespaces } from "./namespaces.js";
import { CACHE, CHECKOUT, LAB, SYSTEM_PATH } from "./paths.js";
import { type Command, LabProcess, type Result } from "./process.js";
import { Terminal } from "./terminal.js";

export interface RunOptions {
  asRoot?: boolean;
  /** Added to the machine's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** The home by default. */
  cwd?: string;
  input?: string | Uint8Array;
}

export interface ProcessEntry {
  pid: number;
  ppid: number;
  sid: number;
  uid: number;
  /** The first letter of ps's state: T is stopped, Z a zombie. */
  state: string;
  command: string;
}

/** A machine's place in its lab. */
export interface Slot {
  name: string;
  /** From 1 up, in the order of creation. */
  number: number;
  /** Its folder on the real machine. */
  disk: string;
  networkPid: number;
}

export class Machine implements Account {
  readonly name: string;
  readonly address: string;
  readonly user: string;
  readonly uid: number;
  readonly home: string;
  readonly shell: string;
  /** What `run` gives the user's commands: on a host, the same as a login would. */
  readonly env: Record<string, string>;
  readonly #slot: Slot;
  #namespaces: Namespaces | undefined;
  #boots = 0;

  constructor(slot: Slot, account: Account, env: Record<string, string> = {}) {
    this.#slot = slot;
    this.name = slot.name;
    this.address = `10.77.${slot.number >> 8}.${slot.number & 255}`;
    ({ user: this.user, uid: this.uid, home: this.home, shell: this.shell } = account);
    const identity = { HOME: this.home, USER: this.user, LOGNAME: this.user, SHELL: this.shell };
    this.env = { ...identity, LANG: "C.UTF-8", PATH: "/usr/local/bin:/usr/bin:/bin", ...env };
  }

  /** The pid of the machine's init outside the lab, for `nsenter`. */
  get initPid(): number {
    if (!this.#namespaces) throw new Error(`${this.name} is powered off`);
    return this.#namespaces.pid;
  }

  /** The socket of guest/relay.py, through the machine's own root, which is gone once it is powered off. */
  get #relay(): string {
    return `/proc/${this.initPid}/root/var/lib/relay.sock`;
  }

  /** The name of its port on the lab's bridge. Each boot has its own, since the kernel frees the old one late. */
  get #port(): string {
    return `m${this.#slot.number}b${this.#boots}`;
  }

  /** Starts the machine and runs the scripts in its /etc/lab/boot.d, in order, as root. */
  async boot(): Promise<void> {
    const { number, disk, networkPid } = this.#slot;
    this.#boots++;
    const unshare = ["unshare", "--mount", "--net", "--uts", "--ipc", "--pid", "--fork", "--kill-child"];
    const mac = [2, 0, 0, 0, number >> 8, number & 255].map((byte) => byte.toString(16).padStart(2, "0")).join(":");
    this.#namespaces = await startNamespaces(
      ["nsenter", `--target=${networkPid}`, "--pid", ...unshare, "bash", "--norc", join(LAB, "guest/boot.sh")],
      {
        NAME: this.name,
        ADDRESS: this.address,
        MAC: mac,
        PORT: this.#port,
        NETWORK: `/proc/${networkPid}/ns/net`,
        DISK: disk,
        NODE: process.execPath,
        PYTHON: realpathSync("/usr/bin/python3"),
        CHECKOUT,
        CACHE,
      },
    );
  }

  /** Kills every process at once. Files stay, except in /run. */
  async powerOff(): Promise<void> {
    await this.#namespaces?.end();
    this.#namespaces = undefined;
    const unplug = [`--target=${this.#slot.networkPid}`, "--net", "ip", "link", "delete", this.#port];
    // The port may have gone with its namespace already.
    await promisify(execFile)("nsenter", unplug, { env: { PATH: SYSTEM_PATH } }).catch(() => {});
  }

  /** Comes back with a new PID namespace and boot id. */
  async reboot(): Promise<void> {
    await this.powerOff();
    await this.boot();
  }

  /** Starts a command with its stdin left open. */
  spawn(argv: string[], options: Omit<RunOptions, "input"> = {}): LabProcess {
    return new LabProcess(this.#relay, this.#command(argv, options));
  }

  run(argv: string[], options: RunOptions = {}): Promise<Result> {
    const process = this.spawn(argv, options);
    process.stdin.end(options.input);
    return process.exited;
  }

  /** Runs a bash script. */
  sh(script: string, options?: RunOptions): Promise<Result> {
    return this.run(["bash", "-c", script], options);
  }

  /** Runs a command, or a bash script under `-e`, that has to succeed, and gives its stdout less the last newline. */
  async must(command: string | string[], options?: RunOptions): Promise<string> {
    const argv = typeof command === "string" ? ["bash", "-ec", command] : command;
    const { status, stdout, stderr } = await this.run(argv, options);
    if (status !== 0) throw new Error(`On ${this.name}, ${argv.join(" ")} exited with ${status}:\n${stdout}${stderr}`);
    return stdout.replace(/\n$/, "");
  }

  terminal(argv: string[], options: Omit<RunOptions, "input"> & { rows?: number; cols?: number } = {}): Terminal {
    const { rows = 40, cols = 120 } = options;
    const command = this.#command(argv, { ...options, env: { TERM: "xterm-256color", ...options.env } });
    return new Terminal(new LabProcess(this.#relay, { ...command, size: [rows, cols] }), { rows, cols });
  }

  mooring(args: string[], options?: RunOptions): Promise<Result> {
    return this.run(["mooring", ...args], options);
  }

  /** Runs `mooring` with `--json` and gives the document, whatever the exit status: a failure has `error`. */
  // biome-ignore lint/suspicious/noExplicitAny: tests assert on the shape
  async json<T = any>(args: string[], options?: RunOptions): Promise<T> {
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    const { status, stdout, stderr } = await this.mooring(args.toSpliced(end, 0, "--json"), options);
    try {
      return JSON.parse(stdout);
    } catch {
      throw new Error(`mooring ${args.join(" ")} exited with ${status} and printed no JSON:\n${stdout}${stderr}`);
    }
  }

  /** An absolute path from one that may be relative to the home. */
  path(...parts: string[]): string {
    return posix.resolve(this.home, ...parts);
  }

  /** Writes a file and the folders above it. */
  async write(
    path: string,
    content: string | Uint8Array,
    { asRoot, mode, append }: { asRoot?: boolean; mode?: number; append?: boolean } = {},
  ): Promise<void> {
    const script = `mkdir -p "\${1%/*}/"; cat ${append ? ">>" : ">"}"$1"; ${mode ? `chmod ${mode.toString(8)} "$1"` : ""}`;
    await this.must(["sh", "-ec", script, "write", this.path(path)], { asRoot, input: content });
  }

  async read(path: string, options?: { asRoot?: boolean }): Promise<string> {
    const { status, stdout, stderr } = await this.run(["cat", this.path(path)], options);
    if (status !== 0) throw new Error(`On ${this.name}, ${stderr}`);
    return stdout;
  }

  async exists(path: string): Promise<boolean> {
    return (await this.run(["test", "-e", this.path(path)], { asRoot: true })).status === 0;
  }

  /** The machine's processes, or those whose command line matches. The lab's own relays are left out. */
  async processes(matching: string | RegExp = ""): Promise<ProcessEntry[]> {
    const table = await this.must(["ps", "-eww", "-o", "pid=,ppid=,sid=,uid=,s=,args="], { asRoot: true });
    return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\d+) (\S) (.*)$/gm)]
      .map(([, pid, ppid, sid, uid, state = "", command = ""]) => {
        return { pid: Number(pid), ppid: Number(ppid), sid: Number(sid), uid: Number(uid), state, command };
      })
      .filter(({ command }) => !/guest\/relay\.py$|^ps -eww/.test(command))
      .filter(({ command }) => (typeof matching === "string" ? command.includes(matching) : matching.test(command)));
  }

  /** Signals a process by its pid inside the machine. */
  async kill(pid: number, signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    await this.must(`kill -s ${signal} -- ${pid}`, { asRoot: true });
  }

  /** Puts a folder, with its content, on a small disk of its own until the next boot. */
  async smallDisk(path: string, sizeKb = 4096): Promise<{ fill(): Promise<void>; free(): Promise<void> }> {
    const folder = this.path(path);
    await this.must(["mkdir", "-p", folder]);
    const side = await this.must("mktemp -d -p /run", { asRoot: true });
    const asRoot = async (script: string) => {
      await this.must(script, { asRoot: true, env: { folder, side } });
    };
    await asRoot(`mount -t tmpfs -o size=${sizeKb}k small $side; cp -a "$folder" $side/content
      mount --bind $side/content "$folder"`);
    return { fill: () => asRoot("! cat /dev/zero >>$side/filler"), free: () => asRoot("rm -f $side/filler") };
  }

  #command(argv: string[], { asRoot, env, cwd }: RunOptions): Command {
    const base = asRoot ? { HOME: "/root", USER: "root", LANG: "C.UTF-8", PATH: SYSTEM_PATH } : this.env;
    return { argv, uid: asRoot ? 0 : this.uid, cwd: this.path(cwd ?? "."), env: { ...base, ...env } };
  }
}
