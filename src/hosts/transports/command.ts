import { spawn } from "node:child_process";
import { MooringError } from "../../core/errors.js";
import { shellWord } from "../../core/text.js";
import type { Login } from "../login.js";
import { START_COMMAND } from "../wire/greeting.js";
import { type Channel, Tail } from "./channel.js";
import { childChannel } from "./child.js";

/** Starts the command through a prefix that runs a program on the host, such as `docker exec -i NAME`. */
export function startByCommand(login: Login, prefix: string[]): Channel {
  const [program = "", ...args] = prefix;
  // Some prefixes pass their arguments on as they are, and others join them for a shell. One plain word suits both.
  const child = spawn(program, [...args, "/bin/sh"], { detached: true });
  const errors = new Tail();
  let hasSpoken = false;
  child.stderr?.on("data", (chunk: Buffer) => {
    errors.add(chunk);
    if (!hasSpoken) login.hear(chunk.toString());
  });
  child.stdout?.once("data", () => {
    hasSpoken = true;
  });
  const channel = childChannel(
    child,
    (outcome) => ({
      errors: errors.lastLines(),
      failure: hasSpoken ? undefined : explain(login, prefix, outcome, errors),
    }),
    () => child.kill(),
  );
  channel.input?.write(`cd; ${START_COMMAND}\n`);
  return channel;
}

function explain(login: Login, prefix: string[], outcome: number | null | Error, errors: Tail): MooringError {
  const setting = `The command of ${login.host} in config.toml`;
  if (outcome instanceof Error) {
    return new MooringError(
      "bad_config",
      `${setting} cannot be run: ${outcome.message}`,
      `Install ${shellWord(prefix[0] ?? "")}, or give its whole path.`,
    );
  }
  if (outcome === 0) {
    return new MooringError(
      "bad_config",
      `${setting} does not pass its input on.`,
      "With docker, podman or kubectl exec, add -i.",
    );
  }
  return login.unreachable(errors.lastLines() || `${prefix[0]} ended without a word.`);
}
