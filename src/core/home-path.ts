import { homedir } from "node:os";

/** A path under this machine's home as `~/…`, which each host reads as its own home. */
export function asHomePath(path: string): string | undefined {
  return `${path}/`.startsWith(`${homedir()}/`) ? `~${path.slice(homedir().length)}` : undefined;
}
