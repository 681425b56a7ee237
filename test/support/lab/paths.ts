import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const LAB = dirname(fileURLToPath(import.meta.url));
export const CHECKOUT = join(LAB, "../../..");
/** Where every machine sees the checkout, read-only. */
export const GUEST_CHECKOUT = "/opt/mooring";
/** What install.sh fills. Machines see it at the same path, read-only. */
export const CACHE = "/var/cache/mooring-lab";
export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
