import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { MooringError } from "../core/errors.js";
import type { Process, Workspace } from "./workspace.js";

/** A directory of this machine. */
export function onClient(directory: string): Workspace {
  return {
    label: directory,
    remedies: () => [],
    at: (path) => onClient(resolve(directory, path)),
    start: async ([program = "", ...args], { env, hasInput }) => {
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
