import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Leaves room for the folder and the socket within the 104 bytes that macOS allows. */
const MAX_PARENT_BYTES = 80;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const folders = new Set<string>();

/** A private temporary folder that goes even if a signal ends the process. Undefined where none can be made. */
export function makeSocketFolder(): string | undefined {
  for (const parent of [tmpdir(), "/tmp", "/dev/shm"].filter((path) => Buffer.byteLength(path) <= MAX_PARENT_BYTES)) {
    try {
      const folder = mkdtempSync(join(parent, "mooring-"));
      if (folders.add(folder).size === 1) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
      return folder;
    } catch {}
  }
  return undefined;
}

export function removeSocketFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  if (folders.delete(folder) && folders.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
}

/** Listening keeps a signal from ending the process, so it is raised again unless somebody else handles it. */
function onSignal(signal: NodeJS.Signals): void {
  for (const folder of folders) removeSocketFolder(folder);
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}
