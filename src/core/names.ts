import { MooringError } from "./errors.js";
import { oneLine, shellWord } from "./text.js";
import type { Thread } from "./thread.js";

/** A thread as the user named it: a ref, or `[HOST:]ID`, where ID may be a name, or the start or the end of an id. */
export interface ThreadName {
  host: string | null;
  id: string;
  /** Only a ref has one. */
  storeKey: string | null;
}

export function parseThreadName(text: string): ThreadName {
  const [, host, word, storeKey] = /^(?:(.+):)?([^:@]{1,200})(?:@([0-9a-f]{10}))?$/s.exec(text.trim()) ?? [];
  const id = word?.normalize();
  if (!id || !(/^[\w.+=-]+$/.test(id) || isName(id))) {
    const hint = "Give a name, an id, HOST:ID or a ref, as `mooring ls` shows them.";
    throw new MooringError("bad_usage", `${JSON.stringify(text.slice(0, 200))} does not name a thread.`, hint);
  }
  return { host: host ?? null, id, storeKey: storeKey ?? null };
}

/** Whether a thread could be given this name. Most are ASCII, and are spared the loading of Unicode's tables. */
export function isName(text: string): boolean {
  if (/^[ -~]*$/.test(text)) return /^[A-Za-z0-9][\w.-]{0,63}$/.test(text);
  return text.length <= 64 && new RegExp(UNICODE_NAME, "u").test(text);
}

const UNICODE_NAME = String.raw`^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]*$`;

/** The name as it is stored. */
export function checkName(typed: string): string {
  const name = typed.normalize();
  if (isName(name)) return name;
  const hint = "Use up to 64 letters, digits, _, . and -, starting with a letter or a digit.";
  throw new MooringError("bad_usage", `${JSON.stringify(typed.slice(0, 100))} cannot be a thread's name.`, hint);
}

/** The part of an id that tells threads apart. Ids that begin with a time, as Codex's do, differ at their end. */
export function shortId(thread: Pick<Thread, "id" | "run" | "ref">, length = 8): string {
  if (thread.id === null) return thread.run?.id ?? parseThreadName(thread.ref).id;
  const isRandomUuid = /^[0-9a-f]{8}-[0-9a-f]{4}-4/.test(thread.id);
  if (thread.id.length <= length + 4) return thread.id;
  return isRandomUuid ? thread.id.slice(0, length) : thread.id.slice(-length).replace(/^-/, "");
}

/** Where a thread is: `HOST`, or `HOST:SANDBOX`. */
export function placeOf({ host, sandbox }: Pick<Thread, "host" | "sandbox">): string {
  return sandbox ? `${host}:${sandbox}` : host;
}

/** A thread in a sentence. */
export function nameThread(thread: Thread): string {
  const title = oneLine(thread.name ?? thread.title ?? "");
  const short = [...title].length > 60 ? `${[...title].slice(0, 59).join("")}…` : title;
  return `${short ? `"${short}"` : `Thread ${shortId(thread)}`} on ${thread.host}`;
}

/** A thread in a command to type. */
export function typeThread(thread: Thread): string {
  return shellWord(`${thread.host}:${shortId(thread)}`);
}

/** A name that no other request has, which is also its idempotency key. */
export function newKey(prefix: string): string {
  return prefix + Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString("hex");
}

export interface SandboxAddress {
  host: string;
  name: string;
}

/** The helper's `places/sandbox/folder.py` has the same rule. */
export const SANDBOX_NAME = /^[A-Za-z0-9][\w.-]{0,47}$/;

/** `HOST:NAME`; nothing for a bare name. */
export function parseSandboxAddress(text: string): SandboxAddress | undefined {
  const colon = text.lastIndexOf(":");
  return colon > 0 ? { host: text.slice(0, colon), name: text.slice(colon + 1) } : undefined;
}
