import { createHash } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { iso } from "../../catalog/to-thread.js";
import { hasCode, MooringError } from "../../core/errors.js";
import { nameThread, newKey, typeThread } from "../../core/names.js";
import { plainText } from "../../core/text.js";
import * as replies from "../../hosts/sharing-replies.js";
import type { Broker } from "../broker.js";
import { explain } from "../refusals.js";
import { chooseHarness, withRequest } from "../runs/launch.js";
import { prepareLaunch, type ResumeOptions, refuseLaunchOptions } from "../runs/resume.js";
import type { Located } from "../threads/resolve.js";

export interface Prompt {
  id: string;
  /** `doubt`: its delivery was cut off, and it may or may not have arrived. It is never sent again. */
  state: replies.PromptRecord["state"];
  text: string;
  client: string;
  createdAt: string;
}

export interface SendOptions extends Pick<ResumeOptions, "directory" | "assumeStopped" | "unattended" | "args"> {
  /** Sending again with the same key sends nothing more. */
  key?: string;
}

/** It may travel as one argument of a command, which Linux limits to 128 KiB. */
export const MAX_PROMPT_BYTES = 120_000;
const MAX_RECONNECTS = 8;

/** Hands a prompt to the thread's host, which delivers it as soon as the thread is free, with no client connected. */
export async function sendPrompt(
  broker: Broker,
  located: Located,
  text: string,
  options: SendOptions = {},
): Promise<Prompt> {
  const { host, thread } = located;
  if (!text.trim() || text.includes("\0")) throw new MooringError("bad_usage", "A prompt must be text, and not empty.");
  if (Buffer.byteLength(text) > MAX_PROMPT_BYTES) {
    throw new MooringError(
      "too_large",
      `A prompt may be ${MAX_PROMPT_BYTES} bytes long.`,
      "Put the rest in a file, and name that.",
    );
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
      const params = { ...locator(located), ...turn, key, text, client: broker.client.name, launch: request };
      const { started, prompt } = await broker.change(host, "prompts.send", params, replies.sent);
      return { status: started ? "started" : "running", prompt };
    });
    if (prompt.state === "cancelled") {
      const hint = "Send it again, with a new --key if you gave one.";
      throw new MooringError("refused", `Prompt ${prompt.id} was cancelled, and will not be delivered.`, hint);
    }
    return toPrompt(prompt);
  } catch (error) {
    throw explain(error, thread, "sent a prompt", {
      unknown_state: "If you know that nothing is writing it, add --assume-stopped.",
      missing_directory: "Name another with --dir.",
    });
  }
}

/** Waits for the prompt's turn to finish. A lost link only delays the answer. */
export async function awaitReply(
  broker: Broker,
  located: Located,
  id: string,
): Promise<{ prompt: Prompt; reply: string | null }> {
  const params = { ...locator(located), prompt: id };
  for (let failures = 0; ; ) {
    try {
      const { prompt, reply, errors } = await broker.call(located.host, "prompts.wait", params, replies.outcome);
      failures = 0;
      if (prompt.state === "done") return { prompt: toPrompt(prompt), reply };
      if (!prompt.attended) throw unanswered(located, prompt, errors || (reply ?? ""));
    } catch (error) {
      if (!hasCode(error, "unreachable") || ++failures > MAX_RECONNECTS) throw error;
      await delay(Math.min(8000, 250 * 2 ** failures));
    }
  }
}

/** The thread's prompts in order: those still to be delivered, and the latest of the others. */
export async function listPrompts(broker: Broker, located: Located): Promise<Prompt[]> {
  return (await broker.call(located.host, "prompts.entries", locator(located), replies.prompts)).prompts.map(toPrompt);
}

export async function cancelPrompt(broker: Broker, located: Located, id: string): Promise<Prompt> {
  const params = { ...locator(located), prompt: id, client: broker.client.name };
  const { prompt } = await broker.change(located.host, "prompts.cancel", params, replies.cancelled);
  if (prompt.state !== "cancelled")
    throw new MooringError("refused", `Prompt ${id} is no longer parked: its state is ${prompt.state}.`);
  return toPrompt(prompt);
}

function locator({ site, thread }: Located): { store: string; id: string } {
  return { store: site.key, id: thread.id ?? "" };
}

function toPrompt({ id, state, text, client, ms }: replies.PromptRecord): Prompt {
  return { id, state, text, client, createdAt: iso(ms) };
}

function unanswered({ thread }: Located, { id, state }: replies.PromptRecord, output: string): MooringError {
  const about = `Prompt ${id} to ${nameThread(thread)}`;
  if (state === "failed")
    return new MooringError("harness_failed", `${about} failed.\n${plainText(output).trim()}`.trim());
  if (state === "cancelled") return new MooringError("refused", `${about} was cancelled.`);
  if (state === "parked") {
    return new MooringError(
      "failed",
      `${about} is still parked, and the run has ended.`,
      `Deliver it: mooring resume --detach ${typeThread(thread)}`,
    );
  }
  const what = state === "sent" ? "arrived, but its turn was cut off" : "was cut off, and may or may not have arrived";
  return new MooringError(
    "unknown_state",
    `${about} ${what}.`,
    `Look before sending it again: mooring show ${typeThread(thread)}`,
  );
}
