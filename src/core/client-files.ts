import { linkSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { MooringError } from "./errors.js";
import type { Folders } from "./folders.js";
import type { Settings } from "./settings.js";
import { oneLine } from "./text.js";
import type { Client } from "./thread.js";

const NO_SETTINGS: Settings = { hosts: {}, harnesses: {}, terminal: {}, sandbox: {}, board: {}, prices: {} };

function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export async function readSettings(folders: Folders): Promise<Settings> {
  const path = join(folders.config, "config.toml");
  const bytes = ifPresent(() => readFileSync(path));
  // Without a file, the parser and the schema need not be loaded.
  return bytes ? (await import("./settings.js")).parseSettings(bytes, path) : NO_SETTINGS;
}

/** This installation's identity, made at first use. */
export function readClient(folders: Folders, env: NodeJS.ProcessEnv = process.env): Client {
  const path = join(folders.data, "client.json");
  const text = ifPresent(() => readFileSync(path, "utf8")) ?? createOnce(folders.data, path);
  const id = /"id":\s*"([\w-]{8,64})"/.exec(text)?.[1];
  if (!id) throw new MooringError("bad_config", `${path} holds no client id.`, "Delete it to get a new one.");
  return { id, name: oneLine(env.MOORING_CLIENT || `${userName(env)}@${hostname()}`).slice(0, 100) };
}

/** Of several first commands at once, one links its file into place and all read that one. */
function createOnce(folder: string, path: string): string {
  const id = crypto.randomUUID();
  const draft = `${path}.${id}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, `${JSON.stringify({ version: 1, id })}\n`, { mode: 0o600, flush: true });
    linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  return readFileSync(path, "utf8");
}

function userName(env: NodeJS.ProcessEnv): string {
  try {
    return userInfo().username;
  } catch {
    return env.USER ?? "user";
  }
}

// Each added host is one empty file, so commands that run at once cannot lose each other's change.
const HOSTS_FOLDER = "hosts.v1";

export function readAddedHosts(folders: Folders): string[] {
  const files = ifPresent(() => readdirSync(join(folders.config, HOSTS_FOLDER))) ?? [];
  return files.flatMap((file) => (file.endsWith(".host") ? decodeURIComponent(file.slice(0, -5)) : [])).sort();
}

export function setHostAdded(folders: Folders, host: string, added: boolean): void {
  const folder = join(folders.config, HOSTS_FOLDER);
  const path = join(folder, `${encodeURIComponent(host)}.host`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (added) writeFileSync(path, "");
  else rmSync(path, { force: true });
}
