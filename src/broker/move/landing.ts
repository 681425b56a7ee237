import { posix, resolve } from "node:path";
import { hasCode } from "../../core/errors.js";
import { asHomePath } from "../../core/home-path.js";
import { shortId } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Checkout } from "../../protocol/move.js";
import type { Reply } from "../../protocol/table.js";
import type { Peer } from "../../protocol/trash.js";
import type { Summary } from "../../protocol/values.js";
import { INSIDE } from "../../sandboxes/plan.js";
import type { Broker } from "../broker.js";
import { resolveDirectory } from "../runs/launch.js";
import { underWorkspace } from "../sandboxes/directory.js";
import type { Located } from "../threads/resolve.js";

/** A checkout that travels with its thread. */
export interface Work extends Checkout {
  /** Where its clone goes. */
  folder: string;
}

/** Where a thread will run once it has moved. */
export interface Landing {
  directory: string;
  work?: Work;
}

/** One move, planned: what goes from where to where. */
export interface Journey {
  id: string;
  located: Located;
  summary: Summary;
  from: Peer;
  to: Peer;
  landing: Landing;
}

type Origin = Reply<"move.origin">;
type Destination = Reply<"move.destination">;

interface LandingOptions {
  host: string;
  directory?: string;
  withWork?: boolean;
}

export async function findLanding(
  broker: Broker,
  located: Located,
  origin: Origin,
  destination: Destination,
  options: LandingOptions,
): Promise<Landing> {
  if (options.withWork) return findNewFolder(broker, located, origin, destination, options);
  const { sandbox } = destination.site;
  const look = (path: string) => resolveDirectory(broker, options.host, sandbox, underWorkspace(sandbox, path));
  if (options.directory !== undefined) return { directory: await look(options.directory) };
  const old = located.thread.directory;
  // On a host, a sandbox's paths mean nothing.
  const known = old && posix.isAbsolute(old) && (located.site.sandbox === null || sandbox !== null) ? [old] : [];
  const likely = known.flatMap((path) => [rebase(path, origin.home, destination.home) ?? path, path]);
  const tried = [...new Set(sandbox === null ? likely : [...known.filter(isInWorkspace), INSIDE.work])];
  for (const path of tried) {
    try {
      return { directory: await look(path) };
    } catch (error) {
      if (!hasCode(error, "missing_directory")) throw error;
    }
  }
  const message = `${options.host} has no ${tried.length ? `directory ${tried.join(" or ")}` : "directory for it yet"}.`;
  throw new Refusal("missing_directory", message, { kind: "name_landing" });
}

async function findNewFolder(
  broker: Broker,
  { site, thread }: Located,
  { checkout: found, home }: Origin,
  destination: Destination,
  options: LandingOptions,
): Promise<Landing> {
  // A sandbox's workspace travels whole, repository or not. A remote that it names is not to be trusted with a push.
  const checkout = site.sandbox === null ? found : { root: INSIDE.work, branch: found?.branch ?? null, remote: null };
  const inside = checkout && rebase(thread.directory ?? "", checkout.root, "/");
  if (!checkout || !inside) {
    const what = site.sandbox === null ? "a git checkout" : "its sandbox's workspace";
    throw new Refusal("bad_usage", `The thread's directory is not in ${what}.`, {
      kind: "leave_out",
      flag: "--with-work",
    });
  }
  const landing = (folder: string) => ({
    directory: posix.resolve(folder, `.${inside}`),
    work: { ...checkout, folder },
  });
  if (destination.site.sandbox !== null) {
    if (options.directory === undefined) return landing(INSIDE.work);
    throw new Refusal("bad_usage", `In a sandbox the work goes to ${INSIDE.work}.`, {
      kind: "leave_out",
      flag: "--dir",
    });
  }
  const name = site.sandbox ?? posix.basename(checkout.root);
  const mirrored = site.sandbox === null ? rebase(checkout.root, home, destination.home) : undefined;
  const usual = mirrored && mirrored !== destination.home ? mirrored : posix.join(destination.home, name);
  const paths =
    options.directory === undefined
      ? [usual, `${usual}-${shortId(thread)}`]
      : [asTyped(options.directory, options.host)];
  const { path } = await broker.ask(options.host, "move.vacancy", { paths });
  if (path) return landing(path);
  const message = `--with-work makes a new folder, and ${options.host} already has ${paths.join(" and ")}.`;
  throw new Refusal("occupied", message, { kind: "name_new_folder" });
}

/** The user's own shell has turned ~/app into a path under this machine's home. */
function asTyped(directory: string, host: string): string {
  if (host !== "local") return asHomePath(directory) ?? directory;
  return directory.startsWith("~") ? directory : resolve(directory);
}

/** The path that is to `to` what `path` is to `from`, if it lies under that. */
function rebase(path: string, from: string, to: string): string | undefined {
  const inside = posix.isAbsolute(path) ? posix.relative(from, path) : "..";
  return inside.split("/")[0] === ".." ? undefined : posix.join(to, inside);
}

function isInWorkspace(path: string): boolean {
  return rebase(path, INSIDE.work, "/") !== undefined;
}
