import { createHash } from "node:crypto";
import { iso } from "../../catalog/to-thread.js";
import { hasCode, type MooringError } from "../../core/errors.js";
import { nameThread, newKey } from "../../core/names.js";
import { MAX_PROMPT_BYTES, type Prompt } from "../../core/prompt.js";
import { Refusal } from "../../core/remedies.js";
import { plainText } from "../../core/text.js";
import type { Thread } from "../../core/thread.js";
import type { PromptRecord } from "../../protocol/prompts.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { chooseHarness, withRequest } from "../runs/launch.js";
import { prepareLaunch, type ResumeOptions, refuseLaunchOptions } from "../runs/resume.js";
import { addressOf, type Located } from "../threads/resolve.js";

export interface SendOptions extends Pick<ResumeOptions, "directory" | "assumeStopped" | "unattended" | "args"> {
  /** Sending again with the same key sends nothing more. */
  key?: string;
}

export interface Sent {
  prompt: Prompt;
  thread: Thread;
  /** What must happen before a parked prompt is delivered. */
  waitsFor: string | undefined;
}

const MAX_RECONNECTS = 8;

/** Hands a prompt to the thread's host, which delivers it as soon as the thread is free, with no client connected. */
export async function sendPrompt(
  broker: Broker,
  located: Located,
  text: string,
  options: SendOptions = {},
): Promise<Sent> {
  const { host, thread } = located;
  if (!text.trim() || text.includes("\0")) throw new Refusal("bad_usage", "A prompt must be text, and not empty.");
  if (Buffer.byteLength(text) > MAX_PROMPT_BYTES) {
    throw new Refusal("too_large", `A prompt may be ${MAX_PROMPT_BYTES} bytes long.`, { kind: "shorten_prompt" });
  }
  const key =
    options.key === undefined ? newKey("p") : `p${createHash("sha256").update(options.key).digest("hex").slice(0, 16)}`;
  const { run } = located.live;
  // Headless turns each have their own arguments, but the directory is the run's.
  if (run) refuseLaunchOptions(thread, run.mode === "headless" ? { directory: options.directory } : options);
  try {
    const { harness, args } = await chooseHarness(broker, thread.harness, options);
    const directory = options.directory ?? ((run && located.live.directory) || undefined);
    const { launch, target } = await prepareLaunch(broker, located, { ...options, directory });
    const turn = harness.headless?.(target, text, args) ?? { argv: [], env: {} };
    // The run starts with no command of its own, and works through the thread's parked prompts.
    const courier = { ...launch, mode: "headless" as const, invocation: { argv: [], env: {} } };
    const { prompt } = await withRequest(broker, courier, async (request) => {
      const params = { ...addressOf(thread), ...turn, key, text, client: broker.client, launch: request };
      const { started, prompt } = await broker.change(host, "prompts.send", params);
      return { status: started ? "started" : "running", prompt };
    });
    if (prompt.state === "cancelled") {
      throw new Refusal("refused", `Prompt ${prompt.id} was cancelled, and will not be delivered.`, {
        kind: "send_again",
      });
    }
    return { prompt: toPrompt(prompt), thread, waitsFor: prompt.state === "parked" ? waitsFor(located) : undefined };
  } catch (error) {
    throw explain(error, thread, "sent a prompt", {
      unknown_state: [{ kind: "assume_stopped" }],
      missing_directory: [{ kind: "other_directory" }],
    });
  }
}

/** Waits for the prompt's turn to finish. A lost link only delays the answer. */
export async function awaitReply(
  broker: Broker,
  thread: Thread,
  id: string,
): Promise<{ prompt: Prompt; reply: string | null }> {
  const params = { ...addressOf(thread), prompt: id };
  for (let failures = 0; ; ) {
    try {
      const { prompt, reply, errors } = await broker.ask(thread.host, "prompts.wait", params);
      failures = 0;
      if (prompt.state === "done") return { prompt: toPrompt(prompt), reply };
      if (!prompt.attended) throw unanswered(thread, prompt, errors || (reply ?? ""));
    } catch (error) {
      if (!hasCode(error, "unreachable") || ++failures > MAX_RECONNECTS) throw error;
      await broker.pause(Math.min(8000, 250 * 2 ** failures));
    }
  }
}

/** The thread's prompts in order: those still to be delivered, and the latest of the others. */
export async function listPrompts(broker: Broker, located: Located): Promise<Prompt[]> {
  return (await broker.ask(located.host, "prompts.entries", addressOf(located.thread))).prompts.map(toPrompt);
}

export async function cancelPrompt(broker: Broker, located: Located, id: string): Promise<Prompt> {
  const params = { ...addressOf(located.thread), prompt: id, client: broker.client };
  const { prompt } = await broker.change(located.host, "prompts.cancel", params);
  if (prompt.state !== "cancelled")
    throw new Refusal("refused", `Prompt ${id} is no longer parked: its state is ${prompt.state}.`);
  return toPrompt(prompt);
}

function toPrompt({ id, state, text, client, ms }: PromptRecord): Prompt {
  return { id, state, text, client, createdAt: iso(ms) };
}

function unanswered(thread: Thread, { id, state }: PromptRecord, output: string): MooringError {
  const about = `Prompt ${id} to ${nameThread(thread)}`;
  if (state === "failed") return new Refusal("harness_failed", `${about} failed.\n${plainText(output).trim()}`.trim());
  if (state === "cancelled") return new Refusal("refused", `${about} was cancelled.`);
  if (state === "parked") {
    return new Refusal("failed", `${about} is still parked, and the run has ended.`, {
      kind: "deliver_prompt",
      thread,
    });
  }
  const what = state === "sent" ? "arrived, but its turn was cut off" : "was cut off, and may or may not have arrived";
  return new Refusal("unknown_state", `${about} ${what}.`, { kind: "look_before_sending", thread });
}

function waitsFor({ live: { run, activity, state } }: Located): string | undefined {
  if (!run || state === "starting") return undefined;
  if (run.mode === "headless" || run.mode === "gate") return "the turn or command before it has finished";
  if (run.restricted || activity === null) return "the run ends, since Mooring cannot type into it safely";
  if (run.controller) return `${run.controller.client} detaches`;
  return activity === "idle" ? undefined : "the agent is idle";
}
