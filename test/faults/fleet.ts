import { LabEngine } from "../support/lab/engine.js";
import { standIn } from "../support/lab/harnesses/stand-in.js";
import type { Host } from "../support/lab/host.js";
import type { Lab } from "../support/lab/lab.js";
import type { Machine } from "../support/lab/machine.js";
import { installed } from "../support/lab/packages.js";
import { CHECKOUT } from "../support/lab/paths.js";
import { releasedSource } from "../support/lab/release.js";
import { ClientProcess } from "./client-process.js";
import { copyPackage, type Safeguard } from "./package-copy.js";
import { CLIENTS, type ClientName, HOSTS, type HostName, RELEASED, SANDBOX } from "./plan.js";

/** Outside the home, so that a full disk hides nothing from the checker. */
export const JOURNAL = "/var/tmp/stand-in.journal";
/** Holds the seconds by which a machine's processes see a wrong time. */
export const CLOCK = "/var/tmp/clock-offset";
const SMALL_DISK_KB = 48 << 10;

const FAKE_TIME = {
  // The loader fills in $LIB.
  LD_PRELOAD: "/usr/$LIB/faketime/libfaketimeMT.so.1",
  FAKETIME_TIMESTAMP_FILE: CLOCK,
  FAKETIME_CACHE_DURATION: "1",
  FAKETIME_DONT_FAKE_MONOTONIC: "1",
  // Left on, this makes Python's threads spin while they wait for one another.
  FAKETIME_FORCE_MONOTONIC_FIX: "0",
  NO_FAKE_STAT: "1",
};
const FAKE_TIME_SETTINGS = Object.entries(FAKE_TIME).map(([name, value]) => `${name}=${value}`);

export interface Fleet {
  lab: Lab;
  clients: Record<ClientName, ClientProcess>;
  hosts: Record<HostName, Host>;
  /** On vm3. */
  engine: LabEngine;
  /** The home of vm1, which would not survive a restart. */
  smallDisk: Awaited<ReturnType<Machine["smallDisk"]>>;
  /** The machines whose clock can be wrong. */
  clocks: Machine[];
}

export async function startFleet(lab: Lab): Promise<Fleet> {
  await installed("faketime");
  const plain = { harnesses: [standIn], env: { STAND_IN_JOURNAL: JOURNAL } };
  // Under libfaketime, `time.sleep` fails from Python 3.11 on.
  const skewed = { ...plain, python: "3.8" as const, sshd: `SetEnv ${FAKE_TIME_SETTINGS.join(" ")}` };
  const [vm1, vm2, vm3, older, ...current] = await Promise.all([
    lab.host("vm1", skewed),
    lab.host("vm2", { ...skewed, user: "ops", uid: 1001 }),
    lab.host("vm3", plain),
    lab.client(RELEASED),
    ...CLIENTS.map((name) => lab.client(name)),
  ]);
  const machines = [...current, older];
  const clocks = [vm1, vm2, ...machines];
  const [engine, smallDisk] = await Promise.all([
    LabEngine.start(vm3),
    vm1.smallDisk(".", SMALL_DISK_KB),
    ...[vm1, vm2].map(keepPythonForStandIn),
    ...[vm1, vm2].map(shareClockWithKeepers),
    ...clocks.map((machine) => machine.write(CLOCK, "+0\n")),
    ...machines.map((machine) => machine.must(["mooring", "host", "add", ...HOSTS])),
    copyPackage(current, CHECKOUT),
    copyPackage([older], await releasedSource()),
  ]);
  await Promise.all([vm1, vm2, vm3].map((host) => host.prepare("app")));
  await machines[0]?.must(["mooring", "sandbox", "create", `vm3:${SANDBOX}`, "--image", await engine.standInImage()]);
  const clients = Object.fromEntries(machines.map((machine) => [machine.name, new ClientProcess(machine, FAKE_TIME)]));
  return { lab, clients: clients as Fleet["clients"], hosts: { vm1, vm2, vm3 }, engine, smallDisk, clocks };
}

/** From now on the clients of this checkout run the package as it is, or less one safeguard. */
export async function usePackage({ clients }: Fleet, without?: Safeguard): Promise<void> {
  await Promise.all(Object.values(clients).map((client) => client.kill()));
  await copyPackage(
    CLIENTS.map((name) => clients[name].machine),
    CHECKOUT,
    without,
  );
}

async function keepPythonForStandIn(host: Host): Promise<void> {
  const script = "/etc/lab/boot.d/05-python";
  await host.write(script, "ln -s /usr/local/bin/python3 /usr/bin/python3\n", { asRoot: true });
  await host.must(["bash", script], { asRoot: true });
}

/** A keeper starts with almost no variables, and would otherwise have another time than its own harness. */
async function shareClockWithKeepers(host: Host): Promise<void> {
  const settings = FAKE_TIME_SETTINGS.map((setting) => `'${setting}'`).join(" ");
  const script = `#!/bin/sh\nexport ${settings}\nexec /usr/bin/dtach "$@"\n`;
  await host.write("/usr/local/bin/dtach", script, { asRoot: true, mode: 0o755 });
}
