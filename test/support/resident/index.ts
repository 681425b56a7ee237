import { createInterface } from "node:readline";
import { expect } from "vitest";
import type { Prompt } from "../../../src/core/prompt.js";
import type { Listing, Thread } from "../../../src/core/thread.js";
import { eventually, GUEST_CHECKOUT, type LabProcess, type Machine } from "../lab/index.js";

// biome-ignore lint/suspicious/noExplicitAny: tests assert on the shape
type Answer = { value?: any; error?: { message: string } };

/**
 * One library object in a lab client, which stays logged in. A test that looks at a harness again and again does so
 * through this, at a small part of the cost of a command.
 */
export class Resident {
  readonly process: LabProcess;
  readonly #waiting = new Map<number, (answer: Answer) => void>();
  readonly #events: { name: string; saw: string }[] = [];
  #last = 0;

  constructor(client: Machine) {
    const argv = ["node", "--import", "tsx", "test/support/resident/guest.ts"];
    this.process = client.spawn(argv, { cwd: GUEST_CHECKOUT });
    createInterface({ input: this.process.stdout }).on("line", (text) => {
      const line = JSON.parse(text);
      if (line.number) this.#waiting.get(line.number)?.(line);
      else this.#events.push(line);
    });
    this.process.exited.then(({ stderr }) => {
      for (const answer of this.#waiting.values()) answer({ error: { message: `The resident has ended.\n${stderr}` } });
    });
  }

  /** Gives the value or the error. `number` names the call to `cancel`. */
  readonly call = (method: string, ...args: unknown[]) => {
    const answer = this.#ask(method, args).then(({ value, error }) => error ?? value);
    return Object.assign(answer, { number: this.#last });
  };

  /** What `attach` or `follow` has reported of a thread. */
  readonly seen = (thread: string) => this.#events.filter(({ name }) => name === thread).map(({ saw }) => saw);

  async must(method: string, ...args: unknown[]) {
    const { value, error } = await this.#ask(method, args);
    if (error) throw new Error(`${method} failed: ${error.message}`);
    return value;
  }

  async threads(host: string): Promise<Thread[]> {
    const listing: Listing = await this.must("list", { hosts: [host], all: true });
    return listing.threads;
  }

  peek(thread: string): Promise<string> {
    return this.must("peek", thread);
  }

  prompts(thread: string): Promise<Prompt[]> {
    return this.must("prompts", thread);
  }

  /** A harness shows a reply before it has saved it. */
  replySaved(thread: string, text: string, options?: { timeoutMs?: number }): Promise<void> {
    return eventually(async () => {
      const { entries } = await this.must("read", thread, {});
      expect(entries).toContainEqual(expect.objectContaining({ kind: "message", text }));
    }, options);
  }

  #ask(method: string, args: unknown[]): Promise<Answer> {
    const number = ++this.#last;
    this.process.stdin.write(`${JSON.stringify({ number, method, args })}\n`);
    return new Promise((resolve) => this.#waiting.set(number, resolve));
  }
}
