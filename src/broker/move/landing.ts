import { posix } from "node:path";
import { hasCode } from "../../core/errors.js";
import { shortId } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { Checkout } from "../../protocol/move.js";
import type { Reply } from "../../protocol/table.js";
import type { Peer } from "../../protocol/trash.js";
import type { Summary } from "../../protocol/values.js";
import { INSIDE } from "../../sandboxes/plan.js";
import { readHistory } from "../../workspaces/survey.js";
import type { Broker } from "../broker.js";
import { resolveDirectory } from "../runs/launch.js";
import { underWorkspace } from "../sandboxes/directory.js";
import type { Located } from "../threads/resolve.js";
import { asTyped, chooseClone, findFolder } from "../work/clones.js";
import type { Receiver } from "../work/send.js";
import { withSender } from "./sender.js";

/** A checkout that travels with its thread. */
export interface Work extends Checkout {
  /** Where its clone or its worktree goes. */
  folder: string;
  worktree?: { name: string; clone: Receiver };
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
  /** The one that the thread runs in now. */
  checkout: Checkout | null;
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
  worktree?: string;
}

export async function findLanding(
  broker: Broker,
  located: Located,
  origin: Origin,
  destination: Destination,
  options: LandingOptions,
): Promise<Landing> {
  if (options.withWork) return findPlaceForWork(broker, located, origin, destination, options);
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

async function findPlaceForWork(
  broker: Broker,
  located: Located,
  { checkout: found, home }: Origin,
  destination: Destination,
  options: LandingOptions,
): Promise<Landing> {
  const { site, thread } = located;
  // A sandbox's workspace travels whole, repository or not.
  const workspace = { root: INSIDE.work, main: INSIDE.work, branch: found?.branch ?? null };
  const checkout = site.sandbox === null ? found : workspace;
  const inside = checkout && rebase(thread.directory ?? "", checkout.root, "/");
  if (!checkout || !inside) {
    const what = site.sandbox === null ? "a git checkout" : "its sandbox's workspace";
    throw new Refusal("bad_usage", `The thread's directory is not in ${what}.`, {
      kind: "leave_out",
      flag: "--with-work",
    });
  }
  const landing = (folder: string, worktree?: Work["worktree"]) => ({
    directory: posix.resolve(folder, `.${inside}`),
    work: { ...checkout, folder, worktree },
  });
  if (destination.site.sandbox !== null) {
    if (options.directory === undefined) return landing(INSIDE.work);
    throw new Refusal("bad_usage", `In a sandbox the work goes to ${INSIDE.work}.`, {
      kind: "leave_out",
      flag: "--dir",
    });
  }
  // Tools keep their worktrees in hidden folders, where no clone belongs.
  const model = checkout.root.includes("/.") ? checkout.main : checkout.root;
  const mirrored = site.sandbox === null ? rebase(model, home, destination.home) : undefined;
  const name = site.sandbox ?? posix.basename(model);
  const usual = mirrored && mirrored !== destination.home ? mirrored : posix.join(destination.home, name);
  const folders = [usual, `${usual}-${shortId(thread)}`];
  const { host, directory: typed, worktree } = options;
  if (worktree === undefined) {
    return landing(await findFolder(broker, host, typed === undefined ? folders : [asTyped(typed, host)]));
  }

  const history = await withSender(broker, located, checkout, ({ workspace }) => readHistory(workspace));
  if (!history.root) {
    const message = "The thread's checkout has no commit yet for a worktree to begin at.";
    throw new Refusal("bad_usage", message, { kind: "commit_first" });
  }
  const likely = [...(host === "local" ? [process.cwd()] : []), ...destination.formerDirectories, usual];
  const place = await chooseClone(broker, host, history, { typed, likely, folders });
  const { path } = await broker.ask(host, "move.worktree_place", { name: worktree });
  const asked = { clone: place.exists ? place.path : null, commits: history.commits, worktree };
  const { commits: known } = await broker.ask(host, "checkouts.known", asked);
  return landing(path, { name: worktree, clone: { ...place, known } });
}

/** The path that is to `to` what `path` is to `from`, if it lies under that. */
function rebase(path: string, from: string, to: string): string | undefined {
  const inside = posix.isAbsolute(path) ? posix.relative(from, path) : "..";
  return inside.split("/")[0] === ".." ? undefined : posix.join(to, inside);
}

function isInWorkspace(path: string): boolean {
  return rebase(path, INSIDE.work, "/") !== undefined;
}
