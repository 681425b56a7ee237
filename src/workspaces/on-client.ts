import { spawn } from "node:child_process";
import { once } from "node:events";
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { MooringError } from "../core/errors.js";
import { Refusal } from "../core/remedies.js";
import type { Process, Workspace } from "./workspace.js";

/** A directory of this machine. One in a sandbox's folder is refused. */
export function onClient(directory: string): Workspace {
  return {
    label: directory,
    remedies: () => [],
    at: (path) => onClient(resolve(directory, path)),
    start: async ([program = "", ...args], { env, hasInput }) => {
      await refuseSandbox(directory);
      const child = spawn(program, args, { cwd: directory, env: { ...process.env, ...env } });
      await once(child, "spawn").catch(() => {
        throw new MooringError("unsupported", `This machine has no ${program}.`, `Install ${program}.`);
      });
      if (!hasInput) child.stdin.end();
      const [closed, complaint] = [once(child, "close"), buffer(child.stderr)];
      // Node discards the output of a child that exits before anything has asked for it.
      child.stdout.on("readable", () => {});
      async function* output(): Process["output"] {
        for await (const bytes of child.stdout) yield { source: "stdout", bytes };
        yield { source: "stderr", bytes: await complaint };
      }
      return {
        input: child.stdin,
        output: output(),
        resize: async () => {},
        status: async () => (await closed)[0] ?? 1,
        close: () => child.kill(),
      };
    },
  };
}

async function refuseSandbox(directory: string): Promise<void> {
  const real = (path: string) => realpath(path).catch(() => path);
  const [path, state] = await Promise.all([real(directory), real(join(homedir(), ".local/state/mooring"))]);
  if (!`${path}/`.startsWith(`${state}/`)) return;
  const message = `${directory} belongs to a sandbox, whose git configuration must not run on this machine.`;
  throw new Refusal("refused", message, { kind: "pull_first" });
}
