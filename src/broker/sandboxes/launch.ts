import { describeDuration } from "../../core/duration.js";
import { Refusal, wordRemedies } from "../../core/remedies.js";
import { findBuiltIn } from "../../harnesses/index.js";
import type { Loan } from "../../protocol/sandbox.js";
import type { Spec } from "../../protocol/sandbox-record.js";
import { converge, type Outcome } from "../../sandboxes/container.js";
import type { HeldSandbox } from "../../sandboxes/held.js";
import { chooseSpec, specFromSettings, type WantedSpec, withoutUnset } from "../../sandboxes/spec.js";
import { chooseVariables } from "../../sandboxes/variables.js";
import { completeWork, findSource, openSource, type Source, stageWork, unpackWork } from "../../sandboxes/work-in.js";
import type { Broker } from "../broker.js";
import { withSandbox } from "./access.js";

/** What the flags of `sandbox create` and `new --sandbox` ask for. */
export interface SandboxOptions {
  spec?: Spec;
  from?: string;
  /** Names of this machine's variables. */
  env?: string[];
  borrowLogin?: boolean;
}

export interface SandboxLaunch extends SandboxOptions {
  /** The harness that is about to be launched, if one is. */
  harness?: string;
  unattended?: boolean;
  /** Make the sandbox if there is none. */
  create?: boolean;
  /** The run's idle time, which a sandbox that is made for it shares. */
  idleMs?: number;
}

export interface PreparedSandbox {
  outcome: Outcome;
  /** To add to the harness's environment. It holds secrets. */
  env: Record<string, string>;
}

/** Leaves the sandbox with a running container that fits the options: made, started or replaced as need be. */
export async function prepareSandbox(
  broker: Broker,
  host: string,
  name: string,
  options: SandboxLaunch,
): Promise<PreparedSandbox> {
  const settings = specFromSettings((await broker.settings()).sandbox);
  checkExported(options.env);
  const source = options.from === undefined ? undefined : await findSource(options.from, host, broker.client.name);
  return withSandbox(broker, { host, name }, { create: options.create }, async (sandbox) => {
    const shared = withoutUnset({ idleMs: sandbox.record.spec ? undefined : options.idleMs });
    const wanted = chooseSpec(sandbox.record, settings, { ...shared, ...options.spec }, options.harness);
    try {
      const env = await passVariables(broker, sandbox, options.env);
      const outcome = await provision(broker, sandbox, wanted, source);
      await prepareHome(sandbox, options, env);
      if (outcome === "created" && options.harness) noteWhatIsLacking(sandbox, options, env);
      return { outcome, env };
    } catch (error) {
      if (!sandbox.record.spec) await abandon(sandbox).catch(() => {});
      throw error;
    }
  });
}

async function provision(
  broker: Broker,
  sandbox: HeldSandbox,
  wanted: WantedSpec,
  source: Source | undefined,
): Promise<Outcome> {
  try {
    // The source is read first, so that a wrong one fails before an image is built.
    const staged = source && (await stageWork(sandbox, source));
    const outcome = await converge(sandbox, wanted);
    if (staged) {
      const description = await unpackWork(sandbox, source.label);
      await broker.withHelper(sandbox.host, (helper) => completeWork(sandbox, description, openSource(source, helper)));
    }
    return outcome;
  } finally {
    if (source) await sandbox.ask("sandbox.unstage", {}).catch(() => {});
  }
}

/** Of a sandbox that was made for a harness. */
function noteWhatIsLacking({ address, notices }: HeldSandbox, options: SandboxLaunch, env: object): void {
  if (options.from === undefined) notices.notify(`${address} has an empty /work. To bring your code: add --from .`);
  if (!options.borrowLogin && Object.keys(env).length === 0)
    notices.notify(`${address} has no login. Log in there, or add --borrow-login, or --env with your key's variable.`);
}

async function abandon(sandbox: HeldSandbox): Promise<void> {
  await sandbox.engine.remove(sandbox.container);
  await sandbox.ask("sandbox.abandon", {});
}

export function checkExported(names: string[] = []): void {
  const unset = names.find((name) => !Object.hasOwn(process.env, name));
  if (unset)
    throw new Refusal("bad_usage", `${unset} is not set on this machine.`, { kind: "export_variable", name: unset });
}

/** The variables of `flags` and of the settings, and those that the sandbox has had before. */
export async function passVariables(
  broker: Broker,
  sandbox: HeldSandbox,
  flags: string[] = [],
): Promise<Record<string, string>> {
  const named = [...flags, ...((await broker.settings()).sandbox.env ?? [])];
  const fixed = named.find((name) => ["HOME", "PATH", ...sandbox.facts.storeVariables].includes(name));
  if (fixed) {
    const message = `${fixed} cannot be passed into a sandbox, where this machine's paths mean nothing.`;
    throw new Refusal(flags.includes(fixed) ? "bad_usage" : "bad_config", message);
  }
  const { values, digests, missing } = chooseVariables(named, sandbox.record.variables, sandbox.container);
  if (missing.length > 0) {
    const hint = wordRemedies([{ kind: "pass_variables", address: sandbox.address, names: missing }]);
    sandbox.notices.notify(
      `warning: ${sandbox.address} was given ${missing.join(", ")} before, but gets nothing now: unset or different here.\n  ${hint}`,
    );
  }
  await sandbox.save({ variables: digests });
  return values;
}

/** A login that was borrowed once is renewed at each launch of its harness. */
async function prepareHome(sandbox: HeldSandbox, options: SandboxLaunch, env: Record<string, string>): Promise<void> {
  const { harness, borrowLogin } = options;
  const { borrowed, spec } = sandbox.record;
  const concerned = harness ? [harness] : (spec?.harnesses ?? []).map((entry) => entry.replace(/@.*/, ""));
  const borrow = concerned.filter((name) => borrowLogin || borrowed.includes(name));
  const unattended = (options.unattended && harness) || null;
  if (borrow.length === 0 && !unattended) return;
  const keyVariable = findBuiltIn(unattended ?? "")?.confirmsKey;
  const keyEnding = (keyVariable && env[keyVariable]?.slice(-20)) || null;
  const loans = await sandbox.ask("sandbox.prepare_home", { borrow, unattended, keyEnding });
  const lent = borrow.filter((name) => loans[name]?.outcome === "lent");
  for (const name of borrow) sandbox.notices.notify(describeLoan(sandbox, name, loans[name]));
  await sandbox.save({ borrowed: [...new Set([...borrowed, ...lent])] });
  if (borrowLogin && borrow.every((name) => !["lent", "kept"].includes(loans[name]?.outcome ?? ""))) {
    const { host, address } = sandbox;
    throw new Refusal("failed", `${host} has no login to lend.`, { kind: "log_in", host, address });
  }
}

function describeLoan({ host, address }: HeldSandbox, harness: string, loan?: Loan): string {
  if (loan?.outcome === "kept") return `${address} keeps the ${harness} login that was made in it.`;
  if (loan?.outcome === "unsupported") return `warning: Mooring cannot borrow a login of ${harness}.`;
  if (loan?.outcome !== "lent") return `warning: ${host} has no ${harness} login to borrow.`;
  const expiry = new Date(loan.expiresMs ?? Number.NaN);
  const leftMs = expiry.getTime() - Date.now();
  if (Number.isNaN(leftMs)) return `Borrowed the ${harness} login of ${host}; it names no expiry.`;
  if (leftMs <= 0)
    return `warning: the ${harness} login of ${host} has expired. Run ${harness} there once to renew it.`;
  return `Borrowed the ${harness} login of ${host}; it expires in ${describeDuration(leftMs)}, at ${expiry.toISOString()}.`;
}
