import { spawn } from "node:child_process";
import { pipeline } from "node:stream/promises";
import { MooringError } from "../core/errors.js";

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Git in one of the user's own checkouts, on this machine. */
export class Git {
  constructor(readonly directory: string) {}

  /** A failure of `input` is thrown in preference to git's own, which it will have caused. */
  async try(args: string[], input: AsyncIterable<Buffer> | string[] = []): Promise<GitResult> {
    const child = spawn("git", args, { cwd: this.directory });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] = (output[name] + text).slice(-(1 << 20));
      });
    }
    const status = new Promise((resolve, reject) => {
      child.on("close", resolve);
      child.on("error", () => reject(new MooringError("unsupported", "This machine has no git.", "Install git.")));
    });
    const fed = pipeline(input, child.stdin).catch((error) => {
      if (error instanceof MooringError) throw error;
    });
    const [code] = await Promise.all([status, fed]);
    return { ok: code === 0, stdout: output.stdout.trim(), stderr: output.stderr.trim().slice(-2000) };
  }

  async run(args: string[], input?: AsyncIterable<Buffer> | string[]): Promise<string> {
    const { ok, stdout, stderr } = await this.try(args, input);
    if (!ok) throw new MooringError("failed", `git failed in ${this.directory}: ${stderr}`);
    return stdout;
  }

  /** The object that a name stands for, if there is one. */
  async resolve(name: string): Promise<string | undefined> {
    const { ok, stdout } = await this.try(["rev-parse", "-q", "--verify", name]);
    return ok ? stdout : undefined;
  }

  async isRepository(): Promise<boolean> {
    return (await this.try(["rev-parse", "--git-dir"])).ok;
  }
}
