import { type Handoff, renderManifest } from "../../core/handoff.js";
import { MAX_PROMPT_BYTES } from "../../core/prompt.js";
import { Refusal } from "../../core/remedies.js";
import { plainText } from "../../core/text.js";
import type { Broker } from "../broker.js";
import { chooseHarness, resolveDirectory } from "../runs/launch.js";
import { newThread } from "../runs/new.js";
import { type ResumeOptions, type Running, resumeThread } from "../runs/resume.js";
import { underWorkspace } from "../sandboxes/directory.js";
import { relocate, resolveThread } from "../threads/resolve.js";
import { advanceHandoff, type FoundHandoff, findHandoff, toHandoff } from "./handoff.js";

export interface TakeOptions extends ResumeOptions {
  /** Go on in a new thread of this harness. */
  harness?: string;
  /** With `harness`: end the old run, once the new one is up. */
  stopOld?: boolean;
}

export interface Taken extends Running {
  handoff: Handoff;
  /** The grant to attach with, where the same run goes on. */
  epoch?: number;
}

/** Accepts an offer. Interrupted at any point, it can be repeated. */
export async function takeHandoff(broker: Broker, id: string, options: TakeOptions): Promise<Taken> {
  const offer = await findHandoff(broker, id);
  const harness = options.harness ?? offer.record.successor?.harness;
  if (options.stopOld && !harness) {
    throw new Refusal("bad_usage", "--stop-old goes with --harness: otherwise the old run is the one that goes on.");
  }
  // Nothing is launched and nobody is fenced for a take that is bound to fail.
  if (harness) {
    const { site, manifest } = offer.record;
    await chooseHarness(broker, harness, options);
    const directory = underWorkspace(site.sandbox, options.directory ?? manifest?.directory ?? ".");
    await resolveDirectory(broker, offer.host, site.sandbox, directory);
  }
  const checked = await advanceHandoff(broker, offer, "handoffs.check", {});
  const { state, successor } = checked.record;
  const earlier = successor?.harness;
  // Until a new harness is up, another may be tried in its place.
  if (state !== "prepared" && state !== "committed" && earlier !== harness) {
    throw new Refusal(
      "refused",
      `The handoff has already been taken ${earlier ? `into ${earlier}` : "in its own harness"}.`,
    );
  }
  return harness ? continueElsewhere(broker, checked, harness, options) : continueInPlace(broker, checked, options);
}

async function continueInPlace(broker: Broker, offer: FoundHandoff, options: TakeOptions): Promise<Taken> {
  const located = await resolveThread(broker, toHandoff(offer).thread);
  const { status } =
    offer.record.state === "prepared" ? await resumeThread(broker, located, options) : { status: "running" as const };
  const taken = await advanceHandoff(broker, offer, "handoffs.take", {
    hold: options.screen !== undefined,
    harness: null,
  });
  const { run, epoch } = taken.record.grant ?? {};
  const { thread } = options.screen ? located : await relocate(broker, located);
  return { status, thread, run: run ?? "", epoch: epoch ?? undefined, handoff: toHandoff(taken) };
}

async function continueElsewhere(
  broker: Broker,
  offer: FoundHandoff,
  harness: string,
  options: TakeOptions,
): Promise<Taken> {
  let taken = await advanceHandoff(broker, offer, "handoffs.take", { hold: false, harness });
  const { host, record } = taken;
  if (record.state === "committed" && record.manifest) {
    const brief = `You are taking over work from another coding agent.\n\n${plainText(renderManifest(record.manifest))}`;
    const { thread } = await newThread(broker, {
      ...options,
      host,
      harness,
      sandbox: record.site.sandbox ?? undefined,
      directory: options.directory ?? record.manifest.directory ?? undefined,
      prompt: Buffer.from(brief).subarray(0, MAX_PROMPT_BYTES).toString(),
      runId: record.successor?.run ?? undefined,
      // Without a screen the launch waits until the harness is up, which is what "resumed" promises.
      screen: undefined,
    });
    taken = await advanceHandoff(broker, taken, "handoffs.resumed", { ref: thread.ref.slice(host.length + 1) });
  }
  if (options.stopOld) taken = await advanceHandoff(broker, taken, "handoffs.retire", {});
  const handoff = toHandoff(taken);
  const { thread } = await resolveThread(broker, handoff.successor ?? "");
  return { status: "started", thread, run: record.successor?.run ?? "", handoff };
}
