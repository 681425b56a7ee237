import { type Evidence, FIRST_PROMPT } from "./checker.js";
import type { News, Outcome, Request, Seen } from "./client/messages.js";
import type { Fleet } from "./fleet.js";
import type { ClientName, HostName, Operation } from "./plan.js";
import { readTraces } from "./traces.js";

export interface Performed extends Outcome {
  client: ClientName;
  thread: string;
  operation: Operation;
  /** Seconds on the journal's clock. */
  started: number;
  ended: number;
  /** The offer that it made. */
  handoff?: string;
}

/** Those that end a thread's run: `stop`, and the others that are given `--stop`. */
const STOPPING = ["stop", "takeover", "rm", "move"];

export function now(): number {
  return Number(process.hrtime.bigint()) / 1e9;
}

/** Some threads of a fleet, with all that was done to them and all that the clients were told. */
export class Session {
  readonly #history: Performed[] = [];
  readonly unusable: Evidence["unusable"] = [];
  readonly byHand: Evidence["byHand"] = [];
  readonly #refs = new Map<string, string>();
  readonly #grants: Evidence["grants"] = [];
  readonly #prompts = new Map<string, Evidence["prompts"][number] & { ref?: string }>();

  constructor(readonly fleet: Fleet) {}

  get threads(): string[] {
    return [...this.#refs.keys()];
  }

  async addThread(host: HostName): Promise<string> {
    const thread = await this.fleet.hosts[host].seed("claude", "app", FIRST_PROMPT);
    this.#refs.set(thread, `${host}:${thread}`);
    return thread;
  }

  async perform(client: ClientName, thread: string, operation: Operation, offer?: string): Promise<Performed> {
    const started = now();
    const text = operation.kind === "send" ? operation.text : "";
    if (text) this.#prompts.set(text, { thread, text, acknowledged: false });
    let handoff: string | undefined;
    const request: Request = { operation, thread, ref: this.#refs.get(thread) ?? thread, handoff: offer };
    const outcome = await this.fleet.clients[client].ask(request, (news) => {
      if (news.news === "found") this.#refs.set(thread, news.ref);
      if (news.news === "granted") this.#grants.push({ thread, run: news.run, epoch: news.epoch, time: now() });
      if (news.news === "accepted") this.#prompts.set(text, { thread, text, acknowledged: true, ref: news.ref });
      if (news.news === "offered") handoff = news.handoff;
    });
    const performed = { client, thread, operation, started, ended: now(), handoff, ...outcome };
    this.#history.push(performed);
    return performed;
  }

  /** Where the thread is and in what state, if the client can find out. It is no operation of the plan. */
  async look(client: ClientName, thread: string): Promise<Seen | undefined> {
    let seen: Seen | undefined;
    const request: Request = { operation: { kind: "look" }, thread, ref: this.#refs.get(thread) ?? thread };
    await this.fleet.clients[client].ask(request, (news) => {
      if (news.news === "seen") seen = news;
    });
    return seen;
  }

  /** To be called once no writer is left. */
  async gatherEvidence(): Promise<Evidence> {
    const prompts = [...this.#prompts.values()];
    const hear = (news: News) => {
      if (news.news === "prompt")
        Object.assign(this.#prompts.get(news.text) ?? {}, { state: news.state, errors: news.errors });
    };
    for (const [ref, thread] of new Map(prompts.map(({ ref, thread }) => [ref, thread]))) {
      if (ref) await this.fleet.clients.laptop.ask({ operation: { kind: "prompts" }, thread, ref }, hear);
    }
    const { threads, byHand, unusable } = this;
    const stops = this.#history
      .filter(({ operation }) => STOPPING.includes(operation.kind))
      .map(({ client, thread, started, ended }) => ({ client, thread, started, ended }));
    const { journal, transcripts } = readTraces(this.fleet);
    const isOurs = ({ thread }: { thread: string }) => this.#refs.has(thread);
    const traces = { journal: journal.filter(isOurs), transcripts: transcripts.filter(isOurs) };
    return { threads, grants: this.#grants, prompts, stops, byHand, unusable, ...traces };
  }
}
