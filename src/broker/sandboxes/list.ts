import * as z from "zod";
import { MooringError } from "../../core/errors.js";
import type { HostStatus } from "../../core/thread.js";
import { occupantsSchema } from "../../sandboxes/held.js";
import { recordSchema } from "../../sandboxes/record.js";
import type { Broker } from "../broker.js";
import { askHosts, toHostStatus, withoutAliases } from "../fleet.js";
import { SANDBOX_NAME, type SandboxAddress } from "./access.js";

/** One sandbox, as `sandbox ls --json` prints it. A limit that is not set is null. */
export interface Sandbox extends SandboxAddress {
  state: "running" | "stopped" | "paused" | "unknown";
  /** Why the state is `unknown`. */
  reason: string | null;
  /** Null when there is no telling. */
  runs: number | null;
  shells: number | null;
  /** The user's own image; null for Mooring's. */
  image: string | null;
  from: string | null;
  cpus: number | null;
  memoryBytes: number | null;
  network: "default" | "none";
  idleMs: number | null;
  container: string | null;
  folder: string;
  createdAt: string | null;
}

const inventorySchema = z.array(
  z.object({
    name: z.string().regex(SANDBOX_NAME),
    folder: z.string(),
    state: z.enum(["running", "stopped", "paused", "unknown"]),
    reason: z.string().optional(),
    container: z.string().optional(),
    createdMs: z.number().min(0).max(8e15).nullish(),
    record: recordSchema.optional().catch(undefined),
    ...occupantsSchema.partial().shape,
  }),
);

export async function listSandboxesOn(broker: Broker, host: string): Promise<Sandbox[]> {
  const found = await (await broker.link(host)).call("sandbox.inventory", {}, inventorySchema);
  return found.map(({ name, folder, state, reason, container, createdMs, record, runs, shells }) => ({
    host,
    name,
    state,
    reason: reason ?? null,
    runs: runs ?? null,
    shells: shells ?? null,
    image: record?.spec?.image ?? null,
    from: record?.origin?.source ?? null,
    cpus: record?.spec?.cpus || null,
    memoryBytes: record?.spec?.memoryBytes || null,
    network: record?.spec?.network ?? "default",
    idleMs: record?.spec?.idleMs || null,
    container: container ?? null,
    folder,
    createdAt: createdMs ? new Date(createdMs).toISOString() : null,
  }));
}

/** With no host named, those of the added hosts and of `local`. */
export async function listSandboxes(
  broker: Broker,
  named: string[],
): Promise<{ sandboxes: Sandbox[]; hosts: HostStatus[]; errors: MooringError[] }> {
  const hosts = named.length > 0 ? [...new Set(named)] : await broker.hosts();
  const answers = await Promise.all(askHosts(broker, hosts, (host) => listSandboxesOn(broker, host)));
  const found = answers.flatMap((answer) => (answer.error ? [] : answer.value));
  return {
    // A container's name is unique, so one that comes twice is of two names for one host.
    sandboxes: withoutAliases(found, ({ container, host, name }) => container ?? `${host}:${name}`),
    hosts: answers.map(toHostStatus),
    errors: answers.flatMap(({ error }) => error ?? []),
  };
}

export function parseAddress(text: string): SandboxAddress | undefined {
  const colon = text.lastIndexOf(":");
  return colon > 0 ? { host: text.slice(0, colon), name: text.slice(colon + 1) } : undefined;
}

/** `HOST:NAME`, or a name that exactly one host has. Every host must answer for that to be known. */
export async function resolveSandbox(broker: Broker, text: string): Promise<SandboxAddress> {
  const address = parseAddress(text);
  if (address) return address;
  const { sandboxes, hosts } = await listSandboxes(broker, []);
  const matches = sandboxes.filter(({ name }) => name === text);
  const hint = matches.map(({ host }) => `${host}:${text}`).join("\n");
  const silent = hosts.find(({ status }) => status !== "ok");
  if (silent) {
    const message = `${silent.name} cannot say whether it has a sandbox named ${text}: ${silent.error}`;
    throw new MooringError("unreachable", message, `Name the host too: ${hint || `HOST:${text}`}`);
  }
  if (matches.length > 1) throw new MooringError("ambiguous", `Several hosts have a sandbox named ${text}:`, hint);
  if (!matches[0]) throw new MooringError("not_found", `No host has a sandbox named ${text}.`, "mooring sandbox ls");
  return { host: matches[0].host, name: text };
}
