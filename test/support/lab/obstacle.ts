import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

/** Why the lab cannot start on this machine, if it cannot. */
export function findObstacle(): string | undefined {
  if (process.platform !== "linux") return "the lab needs Linux";
  if (process.getuid?.() !== 0) return "the lab needs root, to make namespaces";
  if (!existsSync("/etc/debian_version")) return "the lab needs Debian's packages";
  const probe = spawnSync("unshare", ["--net", "--pid", "--mount", "--fork", "true"]);
  if (probe.status !== 0) return "the lab needs namespaces, which this machine does not allow";
  return undefined;
}
