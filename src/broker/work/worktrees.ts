import { hasCode, type MooringError } from "../../core/errors.js";
import { newKey, parseSandboxAddress } from "../../core/names.js";
import { Refusal } from "../../core/remedies.js";
import type { HostStatus } from "../../core/thread.js";
import { checkWorktreeName } from "../../core/worktree.js";
import type { Broker } from "../broker.js";
import { askHosts, toHostStatus, withoutAliases } from "../fleet.js";
import { listThreads } from "../threads/list.js";

/** One worktree, as `worktree ls --json` prints it. */
export interface Worktree {
  host: string;
  name: string;
  path: string;
  /** The one that it was made from. */
  checkout: string;
  branch: string;
  /** How many are at work in it. */
  agents: number;
  /** Its folder is gone, or is no longer a worktree. */
  missing: boolean;
  createdAt: string;
}

export interface WorktreeListing {
  worktrees: Worktree[];
  hosts: HostStatus[];
  warnings: string[];
  errors: MooringError[];
}

export interface RemovedWorktree extends Pick<Worktree, "host" | "name" | "path" | "checkout" | "branch"> {
  /** Where its branch was. */
  commit: string | null;
  /** The refs that hold what `force` took: its own first, then one for each repository inside it. */
  kept: string[];
}

/** With no host named, those of the added hosts and of `local`. */
export async function listWorktrees(broker: Broker, named: string[]): Promise<WorktreeListing> {
  const hosts = named.length > 0 ? [...new Set(named)] : await broker.hosts();
  const answers = await Promise.all(askHosts(hosts, (host) => broker.ask(host, "worktrees.inventory", {})));
  const found = withoutAliases(
    answers.flatMap((answer) => (answer.error ? [] : { host: answer.host, ...answer.value })),
    ({ account }) => account,
  );
  return {
    worktrees: found.flatMap(({ host, worktrees }) =>
      worktrees.map(({ createdMs, commit: _, ...rest }) => ({
        host,
        ...rest,
        createdAt: new Date(createdMs).toISOString(),
      })),
    ),
    hosts: answers.map(toHostStatus),
    warnings: found.flatMap(({ host, warnings }) => warnings.map((text) => `${host}: ${text}`)),
    errors: answers.flatMap(({ error }) => error ?? []),
  };
}

/** Removes a worktree with its branch. `text` is `HOST:NAME`, or a name that only one host has. */
export async function removeWorktree(broker: Broker, text: string, { force = false } = {}): Promise<RemovedWorktree> {
  const { host, name } = parseSandboxAddress(text) ?? (await findHost(broker, checkWorktreeName(text)));
  const request = { name: checkWorktreeName(name), key: newKey("w"), force };
  try {
    const { worktree, tip, kept } = await broker.change(host, "worktrees.remove", request);
    return { host, name, path: worktree.path, checkout: worktree.checkout, branch: worktree.branch, commit: tip, kept };
  } catch (error) {
    if (force || !hasCode(error, "would_lose_work")) throw error;
    const { threads } = await listThreads(broker, { hosts: [host] });
    const thread = threads.find(({ worktree }) => worktree === name);
    const pull = thread ? [{ kind: "pull_worktree", thread } as const] : [];
    throw new Refusal(error.code, error.message, ...pull, { kind: "force_worktree", address: `${host}:${name}` });
  }
}

async function findHost(broker: Broker, name: string): Promise<Worktree> {
  const { worktrees, hosts } = await listWorktrees(broker, []);
  const found = worktrees.filter((worktree) => worktree.name === name);
  const silent = hosts.filter(({ error }) => error !== undefined).map((host) => host.name);
  if (found.length > 1) {
    const choices = found.map(({ host, checkout }): [string, string] => [`${host}:${name}`, checkout]);
    throw new Refusal("ambiguous", `More than one host has a worktree ${name}:`, { kind: "choose", choices });
  }
  if (silent.length > 0) {
    const message = `${silent.join(", ")} did not answer, and may have a worktree ${name}.`;
    throw new Refusal("unreachable", message, { kind: "name_host", name, host: found[0]?.host });
  }
  if (!found[0]) throw new Refusal("not_found", `No host has a worktree ${name}.`, { kind: "list_worktrees" });
  return found[0];
}
