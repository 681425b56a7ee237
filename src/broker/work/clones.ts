import { posix, resolve } from "node:path";
import { selectThreads } from "../../catalog/query.js";
import { hasCode } from "../../core/errors.js";
import { asHomePath } from "../../core/home-path.js";
import { Refusal } from "../../core/remedies.js";
import { normaliseRemote } from "../../core/repository.js";
import type { Clone } from "../../protocol/checkouts.js";
import { onClient } from "../../workspaces/on-client.js";
import { type History, readHistory } from "../../workspaces/survey.js";
import type { Broker } from "../broker.js";

const RECENT_THREADS = 300;

/** A clone on a host, or the folder that is free for one. */
export interface ClonePlace {
  path: string;
  exists: boolean;
}

export interface CloneChoice {
  /** The directory that the user has named, if any. */
  typed: string | undefined;
  /** Where to look first. */
  likely: string[];
  /** Where a new clone may go. */
  folders: string[];
}

/** The host's clone of the repository that this process stands in. Where git cannot tell, there is none. */
export async function findCloneOfHere(broker: Broker, host: string): Promise<string | undefined> {
  try {
    const history = await readHistory(onClient(process.cwd()));
    return await findClone(broker, host, history, mirrorOf(history.folder, host));
  } catch (error) {
    if (!hasCode(error, "failed", "unsupported", "refused")) throw error;
    broker.trace(`${host}: no clone was looked for: ${error.message}`);
    return undefined;
  }
}

/** The host's clone of a repository, or else a folder for a new one. */
export async function chooseClone(
  broker: Broker,
  host: string,
  history: History,
  { typed, likely, folders }: CloneChoice,
): Promise<ClonePlace> {
  if (typed !== undefined) return checkNamed(broker, host, history, asTyped(typed, host));
  const found = await findClone(broker, host, history, likely);
  return found ? { path: found, exists: true } : { path: await findFolder(broker, host, folders), exists: false };
}

/** The first of `paths` that is missing or empty. */
export async function findFolder(broker: Broker, host: string, paths: string[]): Promise<string> {
  const { path } = await broker.ask(host, "checkouts.vacancy", { paths });
  if (path) return path;
  const message = `${host} already has ${paths.join(" and ")}, and the work needs a new folder.`;
  throw new Refusal("occupied", message, { kind: "name_new_folder" });
}

/** Where a folder of this machine would be on the host, if it has a counterpart there. */
export function mirrorOf(folder: string | undefined, host: string): string[] {
  const mirror = folder && (host === "local" ? folder : asHomePath(folder));
  return mirror ? [mirror] : [];
}

/** The user's own shell has turned ~/app into a path under this machine's home. */
export function asTyped(directory: string, host: string): string {
  if (host !== "local") return asHomePath(directory) ?? directory;
  return directory.startsWith("~") ? directory : resolve(directory);
}

async function findClone(broker: Broker, host: string, history: History, first: string[]): Promise<string | undefined> {
  const { root = null, remote } = history;
  if (!root && !remote) return undefined;
  const look = async (likely: string[], search: boolean) => {
    const { clones } = await broker.ask(host, "checkouts.find", { likely, search, root });
    return clones.find((clone) => isCloneOf(history, clone))?.path;
  };
  return (await look(first, false)) ?? look(await listUsedDirectories(broker, host), true);
}

async function checkNamed(broker: Broker, host: string, history: History, typed: string): Promise<ClonePlace> {
  const { path } = await broker.ask(host, "checkouts.vacancy", { paths: [typed] });
  if (path) return { path, exists: false };
  const request = { likely: [typed], search: false, root: history.root ?? null };
  const [clone] = (await broker.ask(host, "checkouts.find", request)).clones;
  if (clone && (clone.hasRoot || isCloneOf(history, clone))) return { path: clone.path, exists: true };
  const what = clone ? "a clone of another repository" : "no git checkout, and is not empty";
  throw new Refusal("occupied", `${host}:${typed} is ${what}.`, { kind: "name_clone" });
}

/** The host's directory in the settings, then those of the threads that it was last seen with. */
async function listUsedDirectories(broker: Broker, host: string): Promise<string[]> {
  const catalog = await broker.catalog();
  const known = catalog.host(host);
  const threads = known ? selectThreads(catalog, known, { limit: RECENT_THREADS }) : [];
  const used = threads.map(({ thread }) => (thread.sandbox === null ? thread.directory : null));
  const directories = [(await broker.settings()).hosts[host]?.directory, ...used];
  return [...new Set(directories.filter((directory) => typeof directory === "string"))];
}

/** A fork shares its first commit and its name. Projects that began as copies of one template share only the commit. */
export function isCloneOf(history: History, clone: Clone): boolean {
  const [ours, theirs] = [normaliseRemote(history.remote ?? ""), normaliseRemote(clone.remote ?? "")];
  if (ours && ours === theirs) return true;
  if (!clone.hasRoot) return false;
  if (!ours || !theirs || ours.startsWith("/") || theirs.startsWith("/")) return true;
  return posix.basename(ours) === posix.basename(theirs);
}
