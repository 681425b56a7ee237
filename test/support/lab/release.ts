import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Lab } from "./lab.js";
import type { Machine } from "./machine.js";
import { installed } from "./packages.js";
import { CHECKOUT } from "./paths.js";

/** The commit that packages/release names, or this checkout. */
export type Version = "released" | "current";

function sqliteOf(root: string): string {
  return JSON.parse(readFileSync(join(root, "node_modules/better-sqlite3/package.json"), "utf8")).version;
}

/** The released commit's files, built. The folder is the same in every machine. */
export async function releasedSource(): Promise<string> {
  const source = join(await installed("release"), "source");
  const [needed, found] = [sqliteOf(source), sqliteOf(CHECKOUT)];
  if (needed !== found) {
    throw new Error(
      `The release needs better-sqlite3 ${needed}, but packages/release/build.sh links it to the checkout's ${found}`,
    );
  }
  return source;
}

/** Decides which `mooring` the machine's later commands run. Its files stay, as in an upgrade or a downgrade. */
export async function switchTo(machine: Machine, version: Version): Promise<void> {
  const bin = join(await releasedSource(), "../bin");
  const others = (machine.env.PATH ?? "").split(":").filter((folder) => folder !== bin);
  machine.env.PATH = [...(version === "released" ? [bin] : []), ...others].join(":");
}

/** Starts a client whose `mooring` is the release. */
export async function releasedClient(lab: Lab, name: string): Promise<Machine> {
  const client = await lab.client(name);
  await switchTo(client, "released");
  return client;
}
