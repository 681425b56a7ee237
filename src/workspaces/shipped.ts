import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../core/package-root.js";

/** A file of the package's `docker/` folder. */
export function readShipped(name: string): string {
  return readFileSync(join(packageRoot(), "docker", name), "utf8");
}
