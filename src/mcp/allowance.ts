import { hasCode, MooringError } from "../core/errors.js";
import { newKey } from "../core/names.js";
import { counted } from "../core/text.js";
import type { Thread } from "../core/thread.js";

/** What one server has started and sent, and how many more runs it may start. It is forgotten with the process. */
export class Allowance {
  readonly prompts = new Set<string>();
  readonly #runs = new Set<string>();

  constructor(private readonly maxStarts: number) {}

  get startsLeft(): number {
    return this.maxStarts - this.#runs.size;
  }

  readonly isOwn = ({ run, sandbox }: Thread): boolean => run !== null && sandbox === null && this.#runs.has(run.id);

  /** A start counts from before its launch, so calls that overlap cannot exceed the number. */
  async spend<T>(launch: (runId: string) => Promise<T>): Promise<T> {
    if (this.startsLeft <= 0) {
      const message = `This server may start ${counted(this.maxStarts, "agent")}, and has no start left. Prompt one that runs, or ask the person.`;
      throw new MooringError("forbidden", message);
    }
    const runId = newKey("r");
    this.#runs.add(runId);
    try {
      return await launch(runId);
    } catch (error) {
      // After any other failure the run may have started.
      const refusals = ["bad_usage", "bad_config", "missing_directory", "unsupported", "occupied", "refused"] as const;
      if (hasCode(error, ...refusals, "needs_login", "host_key_changed", "unsupported_host")) this.#runs.delete(runId);
      throw error;
    }
  }
}
