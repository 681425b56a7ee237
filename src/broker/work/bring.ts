import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { Refusal } from "../../core/remedies.js";
import { oneLine } from "../../core/text.js";
import { checkWorktreeName } from "../../core/worktree.js";
import { findSource, openSource, type Source } from "../../sandboxes/work-in.js";
import type { Arrival } from "../../workspaces/arrival.js";
import { onHost } from "../../workspaces/on-host.js";
import { type History, readHistory } from "../../workspaces/survey.js";
import { readText, runCommand, type Workspace } from "../../workspaces/workspace.js";
import type { Broker } from "../broker.js";
import { asTyped, type ClonePlace, chooseClone, findFolder, mirrorOf } from "./clones.js";
import { chooseSetup, type MadeWorktree, makeWorktree, runSetup } from "./make-worktree.js";
import { completeOnHost, sendClone, stockClone } from "./send.js";

export interface BringOptions {
  host: string;
  /** A checkout of this machine's, `HOST:PATH`, or a git URL. */
  from: string;
  /** As typed: the host's clone, or the folder for a new one. */
  directory?: string;
  /** Without a name, a clone that exists gets a worktree named after it, and a new clone gets none. */
  worktree?: string;
  setup?: string;
}

export interface Brought {
  directory: string;
  made?: MadeWorktree;
}

/** What a clone on the host has been given. */
interface Stock extends Omit<Arrival, "workspace"> {
  clone: string;
  commit: string | undefined;
  /** Undefined if the work is in the clone's own files. */
  worktree: string | undefined;
}

/** Brings a checkout with its uncommitted changes to a worktree of the host's clone of it, or to a new clone. */
export async function bringCheckout(broker: Broker, options: BringOptions): Promise<Brought> {
  const { host } = options;
  if (options.worktree !== undefined) checkWorktreeName(options.worktree);
  const source = await findSource(options.from, host, broker.client.name);
  return broker.withHelper(host, async (helper) => {
    const from = openSource(source, helper);
    const { clone, commit, worktree, ...arrival } = from
      ? await sendCheckout(broker, source, from, options)
      : await download(broker, source, onHost(helper, "~"), options);
    const fill = (path: string) => completeOnHost(broker, host, path, arrival);
    if (worktree !== undefined) {
      const wanted = { name: worktree, directory: clone, commit, tree: arrival.tree, setup: options.setup, fill };
      const made = await makeWorktree(broker, host, wanted);
      return { directory: made.directory, made };
    }
    await fill(clone);
    const setup = await chooseSetup(broker, host, options.setup);
    if (setup) await runSetup(broker, host, clone, setup);
    return { directory: clone };
  });
}

async function sendCheckout(broker: Broker, source: Source, from: Workspace, options: BringOptions): Promise<Stock> {
  const { host } = options;
  const history = await readHistory(from);
  if (!history.folder) throw new Refusal("bad_usage", `${source.label} is not in a git repository.`);
  if (!history.root && options.worktree !== undefined) {
    const message = `${source.label} has no commit yet for a worktree to begin at.`;
    throw new Refusal("bad_usage", message, { kind: "commit_first" });
  }
  const likely = source.kind === "client" ? mirrorOf(history.folder, host) : [history.folder];
  const place = await choosePlace(broker, history, nameOf(history.folder), likely, options);
  const { worktree, known } = await prepareWorktree(broker, place, history, options);
  broker.notify(oneLine(`Copying ${source.label} to ${host}.`));
  const description =
    worktree === undefined
      ? await sendClone(broker, host, { workspace: from }, place.path, "work")
      : await stockClone(broker, host, { workspace: from }, { ...place, known });
  return { clone: place.path, commit: description.head, tree: description.tree, worktree, from, description };
}

/** The host fetches with its own credentials. A password in the URL is not kept. */
async function download(broker: Broker, source: Source, home: Workspace, options: BringOptions): Promise<Stock> {
  const { location: url, label } = source;
  const history = { remote: label, commits: [] };
  const place = await choosePlace(broker, history, nameOf(label), [], options);
  const { worktree } = await prepareWorktree(broker, place, history, options);
  const clone = home.at(place.path);
  const git = async (where: Workspace, ...args: string[]) =>
    (await readText(runCommand(where, ["git", ...args]))).trim();
  broker.notify(oneLine(`Fetching ${label} on ${options.host}.`));
  if (place.exists) {
    await git(clone, "fetch", "-q", "--no-tags", "--no-recurse-submodules", "--", url, "HEAD");
  } else {
    await git(home, "clone", "-q", "--origin", "origin", "--", url, place.path);
    await git(clone, "config", "remote.origin.url", label);
    broker.notify(oneLine(`Made a new clone, ${clone.label}.`));
  }
  const start = place.exists ? "FETCH_HEAD" : "HEAD";
  const [commit, tree = ""] = (await git(clone, "rev-parse", start, `${start}^{tree}`)).split("\n");
  return { clone: place.path, commit, tree, worktree };
}

async function choosePlace(
  broker: Broker,
  history: History,
  name: string,
  likely: string[],
  { host, directory: typed }: BringOptions,
): Promise<ClonePlace> {
  const usual = likely.find((path) => path.startsWith("~/") && !path.includes("/.")) ?? `~/${name}`;
  const folders = [usual, `${usual}-2`, `${usual}-3`];
  const isEmpty = history.folder !== undefined && history.root === undefined;
  if (!isEmpty) return chooseClone(broker, host, history, { typed, likely, folders });
  // Work with no commit under it fits into no other clone.
  return {
    path: await findFolder(broker, host, typed === undefined ? folders : [asTyped(typed, host)]),
    exists: false,
  };
}

/** Names the worktree, if there is to be one, and learns what need not travel. A taken name is refused now. */
async function prepareWorktree(
  broker: Broker,
  { path, exists }: ClonePlace,
  { commits }: History,
  { host, worktree: given }: BringOptions,
): Promise<{ worktree: string | undefined; known: string[] }> {
  if (!exists && given === undefined) return { worktree: undefined, known: [] };
  const stem =
    nameOf(path)
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 40) || "work";
  const worktree = given ?? `${stem}-${randomBytes(2).toString("hex")}`;
  const known = await broker.ask(host, "checkouts.known", { clone: exists ? path : null, commits, worktree });
  return { worktree, known: known.commits };
}

/** What `git clone` would call the folder, but never a hidden one. */
function nameOf(location: string): string {
  const name = posix.basename(location.replace(/\/?\.git\/?$/, "")).replace(/^.*:/, "");
  return name.replace(/^\.+/, "") || "work";
}
