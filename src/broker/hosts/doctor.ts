import { findWarnings, type HostWarning } from "../../catalog/warnings.js";
import { type MooringError, toMooringError } from "../../core/errors.js";
import { Refusal, type Remedy, readHostRemedy, wordRemedies } from "../../core/remedies.js";
import { oneLine } from "../../core/text.js";
import { BUILT_IN, findBuiltIn } from "../../harnesses/index.js";
import type { Reply } from "../../protocol/table.js";
import type { Broker } from "../broker.js";
import { askHosts } from "../fleet.js";
import { refreshHost } from "../threads/refresh.js";
import { findNoticeReceiver } from "./notices.js";

const EXAMINE_LIMIT_MS = 180_000;

export interface Check {
  name: string;
  /** A `note` is about something optional. */
  status: "ok" | "note" | "warning" | "fault";
  detail: string;
  remedy: string | null;
}

export interface Examined {
  name: string;
  checks: Check[];
  /** Why the host could not be examined at all. */
  error?: MooringError;
}

interface ExamineOptions {
  repair?: boolean;
  /** Have each host post a test notice. */
  notify?: boolean;
}

/** Checks what each host needs for Mooring's jobs; with no `hosts`, the added ones and this machine. */
export async function examineHosts(broker: Broker, hosts: string[], options: ExamineOptions = {}): Promise<Examined[]> {
  if (options.notify && !(await broker.settings()).notify) {
    throw new Refusal("bad_config", "No address is set for notices.", { kind: "set_notice_address" });
  }
  const declared = Object.entries((await broker.settings()).harnesses).filter(([, { program }]) => program);
  const harnesses = Object.fromEntries([
    ...BUILT_IN.map(({ name, program }) => [name, program]),
    ...declared.map(([name, { program }]) => [name, program]),
  ]);
  const names = hosts.length ? [...new Set(hosts)] : await broker.hosts();
  const answers = await Promise.all(askHosts(names, (host) => examine(broker, host, harnesses, options)));
  return answers.map(({ host: name, ...answer }) =>
    answer.error
      ? { name, checks: [fault("login", answer.error)], error: answer.error }
      : { name, checks: answer.value },
  );
}

async function examine(
  broker: Broker,
  host: string,
  harnesses: Record<string, string>,
  { repair, notify = false }: ExamineOptions,
): Promise<Check[]> {
  const repaired = repair ? await repairLedger(broker, host) : [];
  const [found, notices, threads] = await Promise.all([
    broker.ask(host, "doctor.examine", { harnesses }, { timeoutMs: EXAMINE_LIMIT_MS }),
    examineNotices(broker, host, notify).catch((error) => [fault("notices", toMooringError(error))]),
    examineThreads(broker, host).catch((error) => [fault("threads", toMooringError(error))]),
  ]);
  const login: Check = { name: "login", status: "ok", detail: "the helper runs", remedy: null };
  const checks = wordChecks(found, host).map((check, at) => judgeVersion(check, found[at]?.version));
  // A listing warns of a read-only host and a damaged ledger too.
  const news = threads.filter(({ detail }) => !checks.some((check) => detail.startsWith(check.detail)));
  return [login, ...repaired, ...checks, ...notices, ...news];
}

/** A repair that fails is a fault among the others. A login that fails ends the examination. */
function repairLedger(broker: Broker, host: string): Promise<Check[]> {
  return broker.withHelper(host, (helper) =>
    helper.ask("doctor.repair", {}, { timeoutMs: EXAMINE_LIMIT_MS }).then(
      (checks) => wordChecks(checks, host),
      (error: unknown) => [fault("repair", toMooringError(error))],
    ),
  );
}

async function examineNotices(broker: Broker, host: string, sendsTest: boolean): Promise<Check[]> {
  const receiver = await findNoticeReceiver(broker, host);
  if (!receiver) return [];
  const params = { test: sendsTest ? receiver : null };
  return wordChecks(await broker.ask(host, "doctor.notices", params, { timeoutMs: EXAMINE_LIMIT_MS }), host);
}

function wordChecks(checks: Reply<"doctor.examine">, host: string): Check[] {
  return checks.map(({ name, status, detail, remedy }) => ({
    name: oneLine(name),
    status,
    detail: oneLine(detail),
    remedy: wordRemedies(readHostRemedy(remedy, host)),
  }));
}

/** Warns of a harness whose version is outside the range that the tests run. */
function judgeVersion(check: Check, version: string | undefined): Check {
  const tested = findBuiltIn(check.name)?.tested;
  if (!tested || !version) return check;
  const [oldest, newest] = tested;
  const compare = (other: string): number => version.localeCompare(other, "en", { numeric: true });
  if (compare(oldest) >= 0 && compare(newest) <= 0) return check;
  const isOlder = compare(oldest) < 0;
  const range = oldest === newest ? oldest : `${oldest} to ${newest}`;
  return {
    ...check,
    status: "warning",
    detail: `${check.detail} is ${isOlder ? "older" : "newer"} than what Mooring was tested with, ${range}`,
    remedy: wordRemedies([isOlder ? { kind: "update_harness", program: check.name } : { kind: "update_mooring" }]),
  };
}

async function examineThreads(broker: Broker, host: string): Promise<Check[]> {
  const sent = await refreshHost(broker, host);
  const catalog = await broker.catalog();
  const known = catalog.host(host);
  const warnings: HostWarning[] = [...sent.map((text) => ({ text })), ...(known ? findWarnings(catalog, known) : [])];
  if (!warnings.length) {
    return [{ name: "threads", status: "ok", detail: "all readable, none about to be swept", remedy: null }];
  }
  return warnings.map(({ text, cause }) => ({
    name: "threads",
    status: "warning",
    detail: oneLine(text),
    remedy: wordRemedies(remediesFor(cause)),
  }));
}

function remediesFor(cause: HostWarning["cause"]): Remedy[] {
  if (cause?.kind === "clock") return [{ kind: "set_clock" }];
  const retention = cause && findBuiltIn(cause.harness)?.retention;
  return retention ? [{ kind: "keep_longer", ...retention }] : [];
}

function fault(name: string, { message, hint }: MooringError): Check {
  return { name, status: "fault", detail: oneLine(message), remedy: hint };
}
