// Damages what a host has on disk, and mends it as a user would.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { helperPackage } from "../../src/hosts/helper-package.js";
import { eventually } from "../support/lab/eventually.js";
import type { Machine } from "../support/lab/machine.js";
import { GUEST_CHECKOUT } from "../support/lab/paths.js";
import { inside } from "./package-copy.js";
import { type DamageKind, pick } from "./plan.js";

type FileDamage = Exclude<DamageKind, "move store">;

const STATE = ".local/state/mooring";
/** For the other faults to leave the host alone for one whole command. */
const PATIENCE_MS = 120_000;

export async function moveStore(host: Machine): Promise<void> {
  await host.must(["python3", "-IS", `${GUEST_CHECKOUT}/test/faults/move_store.py`]);
}

/** Changes a file in place, whoever has it open. False if there is no such file yet. */
export function damageFile(host: Machine, kind: FileDamage, choice: number): boolean {
  const state = inside(host, host.path(STATE));
  const path = kind.endsWith("ledger") ? join(state, "ledger.db") : pickHelperFile(state, kind, choice);
  if (!path || !existsSync(path)) return false;
  const { size } = statSync(path);
  if (kind === "empty ledger") truncateSync(path, 0);
  if (kind === "overwrite ledger") writeFileSync(path, randomBytes(Math.ceil(size * choice)), { flag: "r+" });
  if (kind === "cut bytecode") truncateSync(path, size >> 1);
  if (kind === "zero source") writeFileSync(path, Buffer.alloc(size), { flag: "r+" });
  return size > 0;
}

/** A ledger needs `doctor --repair`. A helper is mended by the next login, which the campaign's clients rarely make. */
export async function mend(client: Machine, host: Machine, kind: FileDamage): Promise<void> {
  const args = kind.endsWith("ledger") ? ["doctor", host.name, "--repair"] : ["ls", host.name, "--limit=1"];
  await eventually(() => client.must(["mooring", ...args]).then(() => true), { timeoutMs: PATIENCE_MS });
}

/** Of this checkout's helper: the release's cannot mend itself. */
function pickHelperFile(state: string, kind: FileDamage, choice: number): string | undefined {
  const folder = join(state, "helpers", helperPackage().hash);
  if (!existsSync(folder)) return undefined;
  const ending = kind === "cut bytecode" ? ".pyc" : ".py";
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(ending));
  return files.length > 0 ? join(folder, pick(files.sort(), choice)) : undefined;
}
