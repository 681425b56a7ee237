import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { toMooringError } from "../../core/errors.js";
import { START_SCRIPT } from "../wire/greeting.js";
import { type Channel, Tail } from "./channel.js";
import { childChannel } from "./child.js";

export function startLocal(): Channel {
  // In a session of its own and never killed, so that Ctrl-C does not stop a request halfway.
  const child = spawn("/bin/sh", ["-c", START_SCRIPT], {
    cwd: existsSync(homedir()) ? homedir() : "/",
    detached: true,
  });
  const errors = new Tail();
  child.stderr?.on("data", (chunk: Buffer) => errors.add(chunk));
  return childChannel(
    child,
    (outcome) => ({
      errors: errors.lastLines(),
      failure: outcome instanceof Error ? toMooringError(outcome) : undefined,
    }),
    () => {},
  );
}
