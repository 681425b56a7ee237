import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { type Account, formatDisk, makeKey, put } from "./disk.js";
import { claude } from "./harnesses/claude.js";
import { codex } from "./harnesses/codex.js";
import type { LabHarness } from "./harnesses/harness.js";
import { disguiseAsMac, type System } from "./mac.js";
import { Machine, type Slot } from "./machine.js";
import { MOCK_PORT, MockModel } from "./mock/server.js";
import { canInstall, installed } from "./packages.js";
import { loginProfiles } from "./profile.js";

export interface HostOptions extends Partial<Account> {
  /** Real Claude Code and Codex by default. With none, the host has no mock model either. */
  harnesses?: LabHarness[];
  /** More variables for the login profile. */
  env?: Record<string, string>;
  /** Lines for sshd_config, which win over the lab's. */
  sshd?: string;
  dtach?: boolean;
  python?: "debian" | "3.8" | "none";
  system?: System;
}

const SSHD_CONFIG = `Include /etc/ssh/lab.conf
HostKey /etc/ssh/lab_host_key
PasswordAuthentication no
KbdInteractiveAuthentication no
PrintMotd no
AcceptEnv LANG LC_*
MaxStartups 500
`;

const START_SSHD = `/usr/sbin/sshd -E /var/log/sshd.log || { cat /var/log/sshd.log; exit 1; }
for _ in {1..3000}; do [ -s /run/sshd.pid ] && exit; sleep 0.01; done
cat /var/log/sshd.log; exit 1
`;

// The mock runs in the test process. It is offered on every address, so that the host's containers reach it too.
const MOCK_SOCKET = "/var/lib/mock.sock";
const START_MOCK = `socat TCP4-LISTEN:${MOCK_PORT},fork,reuseaddr,nodelay,backlog=128 UNIX-CONNECT:${MOCK_SOCKET} &>/dev/null &
for _ in {1..3000}; do [ -n "$(ss -Hltn sport = ${MOCK_PORT})" ] && exit; sleep 0.01; done
exit 1
`;

async function oldestPython(): Promise<string> {
  return canInstall("python38") ? `${await installed("python38")}/bin/python3.8` : realpathSync("/usr/bin/python3");
}

/** A machine with sshd, harnesses and a mock model. */
export class Host extends Machine {
  readonly mock = new MockModel();
  /** As in known_hosts: the type, the key and a comment. */
  readonly hostKey: string;
  readonly #harnesses: LabHarness[];
  readonly #oneAtATime = pLimit(1);

  private constructor(slot: Slot, account: Account, env: Record<string, string>, harnesses: LabHarness[]) {
    super(slot, account, env);
    this.#harnesses = harnesses;
    this.hostKey = makeKey(join(slot.disk, "etc/ssh/lab_host_key")).publicKey;
  }

  static async start(slot: Slot, account: Account, authorizedKey: string, options: HostOptions): Promise<Host> {
    const { harnesses = [claude, codex], sshd = "", dtach = true, python = "debian" } = options;
    const folders = (await Promise.all(harnesses.map((harness) => harness.path()))).flat();
    const PATH = [...new Set(folders), "/usr/local/bin:/usr/bin:/bin"].join(":");
    const env = Object.assign({ PATH }, ...harnesses.map((harness) => harness.env), options.env);
    formatDisk(slot.disk, slot.name, account, {
      ".ssh/authorized_keys": `${authorizedKey}\n`,
      ...loginProfiles(env),
      ...Object.assign({}, ...harnesses.map((harness) => harness.files)),
    });
    const host = new Host(slot, account, env, harnesses);
    const onDisk = (path: string) => join(slot.disk, path);
    put(onDisk("etc/ssh/sshd_config"), SSHD_CONFIG);
    put(onDisk("etc/ssh/lab.conf"), `${sshd}\n`);
    put(onDisk("etc/lab/boot.d/10-sshd"), START_SSHD);
    const removed = [...(dtach ? [] : ["/usr/bin/dtach"]), ...(python === "debian" ? [] : ["/usr/bin/python3"])];
    if (removed.length > 0) put(onDisk("etc/lab/boot.d/00-remove"), `rm -f ${removed.join(" ")}\n`);
    if (python === "3.8") symlinkSync(await oldestPython(), onDisk("local/bin/python3"));
    if (options.system === "mac") disguiseAsMac(slot.disk);
    if (harnesses.length > 0) {
      put(onDisk("etc/lab/boot.d/20-mock"), START_MOCK);
      mkdirSync(onDisk("root/var/lib"), { recursive: true });
      await host.mock.listen(onDisk(`root${MOCK_SOCKET}`));
    }
    await host.boot();
    return host;
  }

  /** Makes a directory in which every harness of the host starts with no dialog, and gives its absolute path. */
  prepare(directory: string): Promise<string> {
    const path = this.path(directory);
    return this.#oneAtATime(async () => {
      await this.must(["mkdir", "-p", path]);
      for (const harness of this.#harnesses) await harness.prepare?.(this, path);
      return path;
    });
  }

  /** Has a harness make a thread of one turn in `directory`, which is prepared first, and gives the thread's id. */
  async seed(name: string, directory: string, prompt: string): Promise<string> {
    const harness = this.#harnesses.find((candidate) => candidate.name === name);
    if (!harness) throw new Error(`${this.name} was started without ${name}`);
    return harness.seed(this, await this.prepare(directory), prompt);
  }
}
