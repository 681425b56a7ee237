import * as z from "zod";
import { type MooringError, toMooringError } from "../../core/errors.js";
import { oneLine, plainText } from "../../core/text.js";
import { findHarness, HARNESS_NAMES } from "../../harnesses/index.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { readListing, refreshHosts } from "../threads/list.js";

const EXAMINE_LIMIT_MS = 180_000;

/** By a phrase of the listing's warning. */
const REMEDIES: [string, string][] = [
  ["claude will delete", 'To keep threads longer, raise "cleanupPeriodDays" in ~/.claude/settings.json.'],
  ["gemini will delete", 'To keep threads longer, change "sessionRetention" in ~/.gemini/settings.json.'],
  ["Its clock is", "On the machine whose clock is wrong: sudo timedatectl set-ntp true"],
];

const checkSchema = z.object({
  name: z.string().max(64).transform(oneLine),
  /** A `note` is about something optional. */
  status: z.enum(["ok", "note", "warning", "fault"]),
  detail: z.string().max(8000).transform(oneLine),
  remedy: z.string().max(8000).transform(plainText).nullable(),
});

export type Check = z.infer<typeof checkSchema>;

export interface Examined {
  name: string;
  checks: Check[];
  /** Why the host could not be examined at all. */
  error?: MooringError;
}

/** Checks what each host needs for Mooring's jobs; with no `hosts`, the added ones and this machine. */
export async function examineHosts(broker: Broker, hosts: string[]): Promise<Examined[]> {
  const declared = Object.entries((await broker.settings()).harnesses).filter(([, { program }]) => program);
  const harnesses = Object.fromEntries([
    ...HARNESS_NAMES.map((name) => [name, findHarness(name, {}).program]),
    ...declared.map(([name, { program }]) => [name, program]),
  ]);
  const names = hosts.length ? [...new Set(hosts)] : await broker.hosts();
  const answers = await Promise.all(askHosts(broker, names, (host) => examine(broker, host, harnesses)));
  return answers.map(({ host: name, ...answer }) =>
    answer.error
      ? { name, checks: [fault("login", answer.error)], error: answer.error }
      : { name, checks: answer.value },
  );
}

async function examine(broker: Broker, host: string, harnesses: Record<string, string>): Promise<Check[]> {
  const link = await broker.link(host);
  const [found, threads] = await Promise.all([
    link.call("doctor.examine", { harnesses }, z.array(checkSchema).max(200), { timeoutMs: EXAMINE_LIMIT_MS }),
    examineThreads(broker, host).catch((error) => [fault("threads", toMooringError(error))]),
  ]);
  return [{ name: "login", status: "ok", detail: "the helper runs", remedy: null }, ...found, ...threads];
}

async function examineThreads(broker: Broker, host: string): Promise<Check[]> {
  const refreshed = await refreshHosts(broker, { hosts: [host] });
  if (refreshed.errors[0]) throw refreshed.errors[0];
  const { warnings } = await readListing(broker, refreshed, { limit: 1 });
  if (!warnings.length) {
    return [{ name: "threads", status: "ok", detail: "all readable, none about to be swept", remedy: null }];
  }
  return warnings.map((warning) => ({
    name: "threads",
    status: "warning",
    detail: oneLine(warning.replace(`${host}: `, "")),
    remedy: REMEDIES.find(([sign]) => warning.includes(sign))?.[1] ?? null,
  }));
}

function fault(name: string, { message, hint }: MooringError): Check {
  return { name, status: "fault", detail: oneLine(message), remedy: hint };
}
