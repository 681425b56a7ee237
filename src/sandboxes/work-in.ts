import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { MooringError } from "../core/errors.js";
import type { Helper } from "../hosts/helper.js";
import { completeArrival } from "../workspaces/arrival.js";
import { type Description, describe } from "../workspaces/description.js";
import { Git } from "../workspaces/git.js";
import { onClient } from "../workspaces/on-client.js";
import { onHost } from "../workspaces/on-host.js";
import { readShipped } from "../workspaces/shipped.js";
import { runScript, type Workspace } from "../workspaces/workspace.js";
import type { HeldSandbox } from "./held.js";
import { INSIDE } from "./plan.js";
import { inSandbox, recordArrival } from "./workspace.js";

/** What `--from` names. `label` is fit to show and to keep: it holds no password. */
export interface Source {
  kind: "client" | "host" | "url";
  location: string;
  label: string;
}

/** A plain path is this machine's if it is a directory here; `HOST:PATH` is always the host's. */
export async function findSource(from: string, host: string, client: string): Promise<Source> {
  const ofHost = (path: string): Source => ({ kind: "host", location: path, label: `${host}:${path}` });
  if (from.startsWith(`${host}:`) && !from.startsWith(`${host}://`)) return ofHost(from.slice(host.length + 1));
  if (existsSync(from) && statSync(from).isDirectory()) {
    const location = resolve(from);
    if (await new Git(onClient(location)).isRepository())
      return { kind: "client", location, label: `${client}:${location}` };
    const hint = `Run git init there, or name the host's directory: --from ${host}:PATH`;
    throw new MooringError("bad_usage", `${location} is not in a git repository.`, hint);
  }
  if (/^[^/:]+:/.test(from)) return { kind: "url", location: from, label: from.replace(/^(https?:\/\/)[^/]*@/, "$1") };
  if (from === "" || /^\.\.?(\/|$)/.test(from))
    throw new MooringError("missing_directory", `There is no directory "${from}".`);
  return ofHost(from);
}

/** The checkout that a source is, unless it is a URL. `helper` is that of the host. */
export function openSource({ kind, location }: Source, helper: Helper): Workspace | undefined {
  if (kind === "url") return undefined;
  return kind === "client" ? onClient(location) : onHost(helper, location);
}

/** Puts the work on the host, ready for `unpackWork`. Says false if the sandbox started from this source already. */
export async function stageWork(sandbox: HeldSandbox, source: Source): Promise<boolean> {
  const { origin } = sandbox.record;
  if (origin?.source === source.label) {
    sandbox.notices.notify(
      `${sandbox.address} has its clone of ${source.label} already; later changes are not copied.`,
    );
    return false;
  }
  if (origin || (await sandbox.ask("sandbox.has_work", {}))) {
    const message = `${sandbox.address} already holds work${origin ? ` from ${origin.source}` : ""}.`;
    throw new MooringError("occupied", message, "Leave --from out, or choose another name.");
  }
  const { kind, location } = source;
  if (kind === "client") await upload(sandbox, location);
  else await sandbox.ask("sandbox.stage", { isUrl: kind === "url", location, script: readShipped("work/export.sh") });
  return true;
}

async function upload(sandbox: HeldSandbox, directory: string): Promise<void> {
  const { stream } = await sandbox.open("sandbox.receive", {});
  // The host ends its side once it has written everything.
  await Promise.all([
    pipeline(runScript(onClient(directory), "export.sh", ["pack"]), stream),
    once(stream.resume(), "end"),
  ]);
}

/** Makes the running container's workspace a clone of what was staged, which came from `label`. */
export async function unpackWork(sandbox: HeldSandbox, label: string): Promise<Description> {
  const workspace = inSandbox(sandbox);
  const description = await describe(workspace, "import.sh", ["work", `${INSIDE.tools}/incoming`]);
  await sandbox.save(recordArrival(label, description));
  sandbox.notices.notify(`Cloned ${label} into ${sandbox.address}.`);
  return description;
}

/** Fills in the files of Git LFS from the checkout that the work came from, and warns of what has not come. */
export async function completeWork(sandbox: HeldSandbox, description: Description, from?: Workspace): Promise<void> {
  const arrival = { workspace: inSandbox(sandbox), tree: description.tree, from, description };
  for (const warning of await completeArrival(arrival)) sandbox.notices.notify(`warning: ${warning}`);
}
