import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder that holds `helpers/` and `docker/`, whether this runs bundled or from source. */
export function packageRoot(): string {
  const parent = dirname(dirname(fileURLToPath(import.meta.url)));
  return existsSync(join(parent, "package.json")) ? parent : dirname(parent);
}
