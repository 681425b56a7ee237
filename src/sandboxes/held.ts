import type { Duplex } from "node:stream";
import * as z from "zod";
import { hasCode, MooringError } from "../core/errors.js";
import type { Link, LinkOptions } from "../hosts/link.js";
import { DockerEngine } from "./docker-engine.js";
import type { Engine } from "./engine.js";
import type { HostFacts } from "./plan.js";
import { recordSchema, type SandboxRecord } from "./record.js";

export type Notices = Pick<LinkOptions, "notify" | "trace">;

export interface HoldOptions {
  /** Make the sandbox's folder if there is none. */
  create?: boolean;
  /** The engine will not be used, so the host need not have one. */
  offline?: boolean;
}

const holdReply = z.object({
  record: recordSchema,
  container: z.string().regex(/^[\w.-]+$/),
  folder: z.string(),
  uid: z.number().int(),
  gid: z.number().int(),
  storeVariables: z.array(z.string()),
  fitImages: z.array(z.string()),
});

export const occupantsSchema = z.object({
  /** Keepers, and harnesses that run without one. */
  runs: z.number().int(),
  shells: z.number().int(),
});
export type Occupants = z.infer<typeof occupantsSchema>;

/** A sandbox under its lock on the host: no other command changes it, or starts anything in it, meanwhile. */
export class HeldSandbox {
  readonly host: string;
  /** `HOST:NAME`, as commands take it. */
  readonly address: string;
  readonly container: string;
  readonly facts: HostFacts;
  readonly engine: Engine;
  readonly fitImages: string[];
  record: SandboxRecord;

  constructor(
    readonly link: Link,
    readonly name: string,
    readonly notices: Notices,
    { record, container, fitImages, ...facts }: z.infer<typeof holdReply>,
  ) {
    this.host = link.host;
    this.address = `${link.host}:${name}`;
    this.record = record;
    this.container = container;
    this.fitImages = fitImages;
    this.facts = { ...facts, name, selinux: record.engine?.selinux ?? false, userns: record.engine?.userns ?? false };
    this.engine = new DockerEngine(link.host, async () => (await this.open("engine", {}, z.unknown())).stream);
  }

  /** Calls a method of the helper's `ops/sandbox.py` on this sandbox. */
  call<T = unknown>(method: string, params: object = {}, reply?: z.ZodType<T>): Promise<T> {
    return this.link.call(`sandbox.${method}`, { name: this.name, ...params }, reply ?? z.any());
  }

  open<T>(method: string, params: object, reply: z.ZodType<T>): Promise<{ reply: T; stream: Duplex }> {
    return this.link.open(`sandbox.${method}`, { name: this.name, ...params }, reply);
  }

  async save(changes: Partial<SandboxRecord>): Promise<void> {
    const next = { ...this.record, ...changes };
    if (JSON.stringify(next) !== JSON.stringify(this.record)) await this.call("save", { changes });
    this.record = next;
  }

  occupants(): Promise<Occupants> {
    return this.call("occupants", {}, occupantsSchema);
  }
}

/** Waits for the sandbox's lock, however long another command holds it, as when that one builds the image. */
export async function holdSandbox<T>(
  link: Link,
  name: string,
  options: HoldOptions,
  notices: Notices,
  work: (sandbox: HeldSandbox) => Promise<T>,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    const holding = link.open("sandbox.hold", { name, ...options }, holdReply).catch((error) => {
      if (hasCode(error, "no_engine", "not_found")) {
        throw new MooringError(error.code, `${link.host}: ${error.message}`, error.hint, { cause: error });
      }
      if (!hasCode(error, "occupied")) throw error;
    });
    // Loading dockerode takes about as long as the host takes to answer.
    const [held] = await Promise.all([holding, import("dockerode")]);
    if (held) {
      // A lost link fails the work's next request too, with a better message.
      held.stream.on("error", () => {});
      return work(new HeldSandbox(link, name, notices, held.reply)).finally(() => held.stream.destroy());
    }
    if (attempt === 0) notices.notify(`Waiting for another command that is using ${link.host}:${name}.`);
  }
}
