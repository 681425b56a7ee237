import { CommandFailure, type RunOptions, readText, runCommand, type Workspace } from "./workspace.js";

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** A partial clone would otherwise ask its remote for each object that it lacks. */
const OFFLINE = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };

/** Git in a workspace. */
export class Git {
  constructor(readonly workspace: Workspace) {}

  stream(args: string[], options?: RunOptions): AsyncGenerator<Buffer> {
    return runCommand(this.workspace, ["git", ...args], options);
  }

  async run(args: string[], input?: RunOptions["input"], env?: RunOptions["env"]): Promise<string> {
    return (await readText(this.stream(args, { input, env }))).trim();
  }

  /** Throws only what is no failure of this git's: that of `input`, or of the link. */
  async try(args: string[], input?: RunOptions["input"]): Promise<GitResult> {
    try {
      return { ok: true, stdout: await this.run(args, input), stderr: "" };
    } catch (error) {
      if (!(error instanceof CommandFailure) || error.workspace !== this.workspace) throw error;
      return { ok: false, stdout: "", stderr: error.complaint };
    }
  }

  /** The object that a name stands for, if there is one. */
  async resolve(name: string): Promise<string | undefined> {
    const { ok, stdout } = await this.try(["rev-parse", "-q", "--verify", name]);
    return ok ? stdout : undefined;
  }

  async isRepository(): Promise<boolean> {
    return (await this.try(["rev-parse", "--git-dir"])).ok;
  }

  /** The newest commits of all its refs, by which another repository tells what this one has. */
  async recentCommits(): Promise<string[]> {
    return objectIds(await this.run(["rev-list", "--max-count=500", "--all"]));
  }

  /** Those of the objects that it has, by their whole ids. */
  async present(ids: string[]): Promise<string[]> {
    return objectIds(await this.run(["cat-file", "--batch-check=%(objectname)"], asLines(ids), OFFLINE));
  }
}

export function asLines(words: string[]): string[] {
  return [words.map((word) => `${word}\n`).join("")];
}

/** The lines that are nothing but an id. */
export function objectIds(text: string): string[] {
  return text.match(/^[0-9a-f]{40}([0-9a-f]{24})?$/gm) ?? [];
}
