import { createInterface } from "node:readline";
import type { Machine } from "../support/lab/machine.js";
import type { LabProcess } from "../support/lab/process.js";
import type { News, Outcome, Request } from "./client/messages.js";
import { CLIENT_SCRIPT } from "./package-copy.js";

type Listener = (message: News | Outcome) => void;

/** The campaign's hold on client/main.ts in one machine. The process is started whenever there is none. */
export class ClientProcess {
  /** What it printed whenever it ended by itself. */
  readonly crashes: string[] = [];
  #running: { process: LabProcess; listeners: Map<number, Listener> } | undefined;
  #requests = 0;

  constructor(
    readonly machine: Machine,
    private readonly env: Record<string, string>,
  ) {}

  get process(): LabProcess | undefined {
    return this.#running?.process;
  }

  ask(request: Request, hear: (news: News) => void): Promise<Outcome> {
    this.#running ??= this.#start();
    const { process, listeners } = this.#running;
    const number = ++this.#requests;
    process.stdin.write(`${JSON.stringify({ number, ...request })}\n`);
    return new Promise((resolve) => {
      listeners.set(number, (message) => {
        if ("news" in message) return hear(message);
        listeners.delete(number);
        resolve(message);
      });
    });
  }

  async kill(): Promise<void> {
    const { process } = this;
    this.#running = undefined;
    process?.signal("SIGKILL");
    await process?.exited;
  }

  #start() {
    const process = this.machine.spawn(["node", CLIENT_SCRIPT], { env: this.env });
    const listeners = new Map<number, Listener>();
    createInterface({ input: process.stdout }).on("line", (line) => {
      const { number, ...message } = JSON.parse(line);
      listeners.get(number)?.(message);
    });
    void process.exited.then(({ stderr }) => {
      if (this.process === process) {
        this.crashes.push(stderr);
        this.#running = undefined;
      }
      for (const listener of listeners.values()) listener({ outcome: "failed", code: "client_killed" });
    });
    return { process, listeners };
  }
}
