import { LabEngine } from "../support/lab/engine.js";
import { standIn } from "../support/lab/harnesses/stand-in.js";
import type { Lab } from "../support/lab/lab.js";
import { GUEST_CHECKOUT } from "../support/lab/paths.js";

export const SNAPSHOT = ["python3", `${GUEST_CHECKOUT}/test/formats/snapshot.py`];

/** The machines on which a sample is recorded, and later opened. */
export async function startMachines(lab: Lab) {
  const [laptop, vm1, vm2] = await Promise.all([
    lab.client("laptop"),
    lab.host("vm1", { harnesses: [standIn] }),
    lab.host("vm2", { harnesses: [standIn] }),
  ]);
  // A run in the sample is then from an earlier boot of this same machine.
  await vm1.write("/etc/machine-id", `${"5a".repeat(16)}\n`, { asRoot: true });
  await vm1.write("/usr/local/bin/mine", "#!/bin/sh\nsleep 600\n", { asRoot: true, mode: 0o755 });
  return { laptop, vm1, vm2, image: await (await LabEngine.start(vm1)).standInImage() };
}
