import { spawn } from "node:child_process";
import { once } from "node:events";
import { SYSTEM_PATH } from "./paths.js";

/** A set of namespaces that lives as long as the stdin of its process 1 stays open. */
export interface Namespaces {
  /** Process 1, as the test process sees it. */
  pid: number;
  /** Resolves once every process inside is gone. */
  end(): Promise<void>;
}

/** Starts one of the scripts in guest/, which print their pid when they are ready. */
export async function startNamespaces(argv: string[], env: Record<string, string> = {}): Promise<Namespaces> {
  const [program = "", ...args] = argv;
  // Detached, so that a Ctrl-C meant for the tests does not interrupt the clean-up.
  const child = spawn(program, args, { env: { PATH: SYSTEM_PATH, ...env }, cwd: "/", detached: true });
  let errors = "";
  child.stderr.on("data", (chunk) => {
    errors += chunk;
  });
  const closed = once(child, "close");
  const pid = await Promise.race([once(child.stdout, "data").then(([line]) => Number(line)), closed.then(() => 0)]);
  if (!pid) throw new Error(`The lab could not start ${env.NAME ?? "its network"}:\n${errors}`);
  return {
    pid,
    async end() {
      child.stdin.destroy();
      await closed;
    },
  };
}
