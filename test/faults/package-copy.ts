import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import type { Machine } from "../support/lab/machine.js";
import { CHECKOUT, GUEST_CHECKOUT } from "../support/lab/paths.js";

const FOLDER = "/var/lib/mooring-copy";
export const CLIENT_SCRIPT = `${FOLDER}/dist/client.js`;

/** For each safeguard, the Python methods that make it up, and the statement that then replaces their work. */
const SAFEGUARDS = {
  lock: { file: "leases/lease.py", methods: { take: "return None", reclaim: "return True" } },
  fence: { file: "keeper/terminal.py", methods: { discard_input: "if limit_s < 60: return True" } },
  "commit-check": { file: "move/leaving.py", methods: { _is_unchanged: "return True" } },
};

export type Safeguard = keyof typeof SAFEGUARDS;
export const SAFEGUARD_NAMES = Object.keys(SAFEGUARDS) as Safeguard[];

/** A path of a running machine, as this process reaches it. */
export function inside(machine: Machine, path: string): string {
  return `/proc/${machine.initPid}/root${path}`;
}

/**
 * Gives each machine a copy of the package in `source`, with that package's own client/main.ts as its program, and
 * optionally less one safeguard.
 */
export async function copyPackage(machines: Machine[], source: string, without?: Safeguard): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: [join(source, "test/faults/client/main.ts")],
    write: false,
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["better-sqlite3", "dockerode", "ssh2"],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  });
  for (const machine of machines) {
    const folder = inside(machine, FOLDER);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(join(folder, "dist"), { recursive: true });
    for (const part of ["package.json", "helpers", "docker"]) {
      cpSync(join(source, part), join(folder, part), { recursive: true });
    }
    symlinkSync(`${source === CHECKOUT ? GUEST_CHECKOUT : source}/node_modules`, join(folder, "node_modules"));
    writeFileSync(inside(machine, CLIENT_SCRIPT), outputFiles[0]?.contents ?? "");
    if (without) remove(without, join(folder, "helpers/mooring_helper"));
  }
}

function remove(safeguard: Safeguard, helper: string): void {
  const { file, methods } = SAFEGUARDS[safeguard];
  let source = readFileSync(join(helper, file), "utf8");
  for (const [method, statement] of Object.entries(methods)) {
    const signature = new RegExp(`^    def ${method}\\(.*:\\n`, "m");
    if (!signature.test(source)) throw new Error(`The ${safeguard} is no longer in ${file}: it has no ${method}`);
    source = source.replace(signature, `$&        ${statement}\n`);
  }
  writeFileSync(join(helper, file), source);
}
