import { createHash } from "node:crypto";

export const CLIENTS = ["laptop", "desktop", "runner"] as const;
export const HOSTS = ["vm1", "vm2", "vm3"] as const;
export const SANDBOX = "box";
export const THREADS = 12;

export type ClientName = (typeof CLIENTS)[number];
export type HostName = (typeof HOSTS)[number];

/** Where a thread can live. */
export interface Place {
  host: HostName;
  sandbox?: string;
}

export const PLACES: Place[] = [...HOSTS.map((host) => ({ host })), { host: "vm3", sandbox: SANDBOX }];

/** What one command does to a thread. With `keys` it attaches and types them in turn; TAG stands for its grant. */
export type Operation =
  | { kind: "resume" | "takeover" | "take"; keys?: string[] }
  | { kind: "offer" | "stop" | "rm" | "restore" }
  | { kind: "send"; text: string; wait: boolean }
  // `meddle` is a shell command that the client runs just before it commits.
  | { kind: "move"; to: Place; meddle?: string };

/** Operations that follow one another, as a user's would. Those of other steps run beside them. */
export interface Step {
  thread: number;
  operations: { client: ClientName; operation: Operation }[];
  fault?: Fault;
}

const FAULT_WEIGHTS = {
  "kill client": 4,
  "freeze client": 8,
  "kill helper": 12,
  "freeze helper": 12,
  "kill keeper": 10,
  "freeze keeper": 8,
  "kill dtach": 8,
  "freeze dtach": 6,
  "kill sshd": 4,
  "freeze sshd": 5,
  "kill engine": 0.8,
  "freeze engine": 3,
  partition: 7,
  "restart host": 1.5,
  "full disk": 5,
  "wrong clock": 6,
};

export type FaultKind = keyof typeof FAULT_WEIGHTS;
export const FAULT_KINDS = Object.keys(FAULT_WEIGHTS) as FaultKind[];

export interface Fault {
  kind: FaultKind;
  /** After the start of its step. */
  delayMs: number;
  /** For a fault that is undone again. */
  lastsMs: number;
  /** From 0 to 1. They pick among the machines and processes that there are when it strikes. */
  choices: [number, number];
}

const STEP_WEIGHTS = { resume: 18, takeover: 18, handoff: 9, send: 16, stop: 14, rm: 8, restore: 2, move: 15 };
const FAULTS_PER_STEP = 0.16;
/** Longer than a link bears silence, and than a launch may be delayed. */
const LONG_FAULT_MS = 15_000;

export function pick<T>(items: readonly T[], choice: number): T {
  return items[Math.floor(choice * items.length)] as T;
}

/** Numbers from 0 to 1 that depend on the seed alone. */
function randomFrom(seed: number): () => number {
  let count = 0;
  return () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Steps without end, the same for the same seed. */
export function* makePlan(seed: number): Generator<Step> {
  const random = randomFrom(seed);
  let prompts = 0;

  function weighted<Name extends string>(weights: Record<Name, number>): Name {
    const entries = Object.entries(weights) as [Name, number][];
    let left = random() * entries.reduce((sum, [, weight]) => sum + weight, 0);
    for (const [name, weight] of entries) {
      left -= weight;
      if (left < 0) return name;
    }
    throw new Error("The weights are empty");
  }

  function keys(): string[] | undefined {
    if (random() < 0.35) return undefined;
    // Keys that wait unread, behind a nap, are the ones that a takeover has to discard.
    const nap = random() < 0.4 ? [`\x15/nap ${(0.2 + random()).toFixed(2)}\r`] : [];
    const typed = Array.from({ length: 2 + Math.floor(random() * 12) }, () => "TAG");
    return [...nap, ...typed, random() < 0.3 ? "\r" : "\x15"];
  }

  const recipes: Record<keyof typeof STEP_WEIGHTS, () => Operation[]> = {
    resume: () => [{ kind: "resume", keys: keys() }],
    takeover: () => [{ kind: "takeover", keys: keys() }],
    handoff: () => [{ kind: "offer" }, { kind: "take", keys: keys() }],
    send: () => [{ kind: "send", text: `[prompt ${++prompts}]`, wait: random() < 0.3 }],
    stop: () => [{ kind: "stop" }],
    rm: () => [{ kind: "rm" }, { kind: "restore" }],
    restore: () => [{ kind: "restore" }],
    move: () => [{ kind: "move", to: pick(PLACES, random()) }],
  };

  const fault = (): Fault => ({
    kind: weighted(FAULT_WEIGHTS),
    delayMs: random() * 300,
    lastsMs: random() < 0.01 ? LONG_FAULT_MS : 50 + random() * 750,
    choices: [random(), random()],
  });

  while (true) {
    yield {
      thread: Math.floor(random() * THREADS),
      operations: recipes[weighted(STEP_WEIGHTS)]().map((operation) => ({
        client: pick(CLIENTS, random()),
        operation,
      })),
      fault: random() < FAULTS_PER_STEP ? fault() : undefined,
    };
  }
}
