import type { Api } from "../api/api.js";
import { MooringError } from "../core/errors.js";
import { parseThreadName } from "../core/names.js";
import { checkPrompt } from "../core/prompt.js";
import { oneLine } from "../core/text.js";

/** Whatever a harness, or the typing into it, might drop from the start of a text. */
const UNSEEN_START = /^[\s\p{Z}\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800]+/u;

/** The text to pass on. A slash command could change an agent's permissions, its login or its thread. */
export function asPlainPrompt(given: string): string {
  const text = given.replace(UNSEEN_START, "");
  checkPrompt(text);
  if (text.startsWith("/")) {
    throw new MooringError("forbidden", "Slash commands are refused. If this is a path, put a word before it.");
  }
  return text;
}

/** Any other name would be passed to ssh, and reach every machine that the person's keys do. */
export async function requireAddedHost(api: Api, host: string | null | undefined): Promise<void> {
  const added = await api.hosts.list();
  if (host === null || host === undefined || added.includes(host)) return;
  throw new MooringError("forbidden", `${oneLine(host)} is not one of the hosts: ${added.join(", ")}.`);
}

export async function requireAddedHostOf(api: Api, thread: string): Promise<void> {
  await requireAddedHost(api, parseThreadName(thread).host);
}
