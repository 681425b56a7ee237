import { createHash } from "node:crypto";
import { MooringError, toMooringError } from "../core/errors.js";
import { shellWord } from "../core/text.js";
import { readShipped } from "../workspaces/shipped.js";
import type { Build, Image } from "./engine.js";
import type { HeldSandbox } from "./held.js";

export const DEFAULT_BASE = "node:22-bookworm-slim";

const KEPT_UNUSED = 3;
/** Podman puts a registry's name before a tag that has none. */
const OWN_TAG = /^(localhost\/|docker\.io\/library\/)?mooring-sandbox:[0-9a-f]{12}$/;
const FIT_CHECK = ["sh", "-c", "command -v dtach && python3 -c 'import sys; sys.exit(sys.version_info < (3, 8))'"];

export type ImageChoice = { own: string } | { base: string; packages: string[] };

/** The shipped Dockerfile with its arguments. `baseId` makes the tag follow a name that was given to another image. */
export function imageBuild(base: string, packages: string[], baseId = ""): Build {
  const files = Object.fromEntries(["Dockerfile", "install-tools.sh"].map((name) => [name, readShipped(name)]));
  const args = { BASE: base, PACKAGES: packages.toSorted().join(" ") };
  const content = createHash("sha256").update(JSON.stringify([files, args, baseId]));
  return { tag: `mooring-sandbox:${content.digest("hex").slice(0, 12)}`, files, args };
}

/** The image that a sandbox runs, pulled or built first if the host lacks it. */
export async function ensureImage(sandbox: HeldSandbox, choice: ImageChoice): Promise<Image> {
  if ("base" in choice) return ensureBuilt(sandbox, imageBuild(choice.base, choice.packages), choice.base);
  const own = await ensurePulled(sandbox, choice.own);
  // Trying an image takes a container, so the host remembers those that passed.
  if (sandbox.fitImages.includes(own.id)) return own;
  const layer = imageBuild(choice.own, [], own.id);
  const layered = await sandbox.engine.findImage(layer.tag);
  if (layered) return layered;
  if (!(await sandbox.engine.succeedsIn(own.id, FIT_CHECK))) return ensureBuilt(sandbox, layer, choice.own);
  await sandbox.ask("sandbox.remember_image", { id: own.id });
  return own;
}

async function ensureBuilt(sandbox: HeldSandbox, build: Build, base: string): Promise<Image> {
  const present = await sandbox.engine.findImage(build.tag);
  if (present) return present;
  await ensurePulled(sandbox, base);
  sandbox.notices.notify(`Building ${build.tag} from ${base} on ${sandbox.host}, once.`);
  await sandbox.engine.build(build, progressOf(sandbox));
  await removeOldImages(sandbox, build.tag).catch((error: unknown) =>
    sandbox.notices.notify(`warning: Old images stay for now. ${toMooringError(error).message}`),
  );
  return mustFind(sandbox, build.tag);
}

/** The newest are spared, since another command may be about to make a container of one. */
async function removeOldImages({ engine, notices, host }: HeldSandbox, built: string): Promise<void> {
  const unused = (await engine.unusedTags()).filter((tag) => OWN_TAG.test(tag) && !tag.endsWith(built));
  for (const tag of unused.slice(KEPT_UNUSED)) {
    notices.notify(`Removing ${tag} from ${host}: it is old, and no container has it.`);
    await engine.removeTag(tag);
  }
}

async function ensurePulled(sandbox: HeldSandbox, name: string): Promise<Image> {
  const present = await sandbox.engine.findImage(name);
  if (present) return present;
  try {
    sandbox.notices.notify(`Pulling ${name} on ${sandbox.host}.`);
    await sandbox.engine.pull(name, progressOf(sandbox));
  } catch (error) {
    if (!(error instanceof MooringError) || error.code !== "failed") throw error;
    const hint = `If the name is right, pull it with your own login: ssh ${sandbox.host} docker pull ${shellWord(name)}`;
    throw new MooringError("failed", error.message, hint, { cause: error });
  }
  return mustFind(sandbox, name);
}

async function mustFind({ engine, host }: HeldSandbox, name: string): Promise<Image> {
  const image = await engine.findImage(name);
  if (!image) throw new MooringError("failed", `The engine on ${host} stopped before ${name} was ready.`, "Try again.");
  return image;
}

/** The user sees each step and each layer; `--verbose` shows the rest. */
function progressOf({ notices }: HeldSandbox): (line: string) => void {
  return (line) =>
    /^step \d|pull complete$/i.test(line) ? notices.notify(`  ${line.slice(0, 76)}`) : notices.trace(line);
}
