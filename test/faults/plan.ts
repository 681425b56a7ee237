import { createHash } from "node:crypto";

export const CLIENTS = ["laptop", "desktop", "runner"] as const;
/** The client that runs the released commit. */
export const RELEASED = "older";
export const HOSTS = ["vm1", "vm2", "vm3"] as const;
export const SANDBOX = "box";
export const THREADS = 12;
/** Beside the release, the threads below this number get its keepers. Those type blind, so the threads get no prompts. */
const BLIND_THREADS = 3;

export type ClientName = (typeof CLIENTS)[number] | typeof RELEASED;
export type HostName = (typeof HOSTS)[number];

/**
 * What a round has besides the faults of every round. The two are kept apart, since the release takes an emptied ledger
 * for a new one and a moved store for another store.
 */
export type Mix = "release" | "damage";

export function mixOf(seed: number): Mix {
  return seed % 2 ? "release" : "damage";
}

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
  "ctrl-c": 8,
  "writer by hand": 30,
};

const DAMAGE_WEIGHTS = {
  "move store": 2,
  "empty ledger": 1,
  "overwrite ledger": 1,
  "cut bytecode": 1,
  "zero source": 1,
};

export type DamageKind = keyof typeof DAMAGE_WEIGHTS;
export type FaultKind = keyof typeof FAULT_WEIGHTS | DamageKind;
export const DAMAGE_KINDS = Object.keys(DAMAGE_WEIGHTS) as DamageKind[];
export const FAULT_KINDS = [...Object.keys(FAULT_WEIGHTS), ...DAMAGE_KINDS] as FaultKind[];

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
const FAULTS_PER_STEP = 0.22;
const RELEASED_SHARE = 0.4;
/** Longer than a link bears silence, and than a launch may be delayed. */
const LONG_FAULT_MS = 15_000;

/** Ways to word a prompt around its mark. None has a < or a >, which are for the keys that people type. */
const WORDINGS: ((mark: string) => string)[] = [
  (mark) => mark,
  (mark) => `do not delete the branch ${mark}`,
  (mark) => `!touch ${mark}`,
  (mark) => `--resume ${mark}`,
  (mark) => `${mark} see @README.md`,
  (mark) => `${mark} costs $`,
  (mark) => `${mark} ends in \\`,
  (mark) => `${mark} has\n\n  three lines`,
  (mark) => `${mark} "größer" 'que' 日本語 🚢`,
  (mark) => `${mark} ${"is long, ".repeat(150)}and ends`,
];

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
  const mix = mixOf(seed);
  const random = randomFrom(seed);
  let prompts = 0;

  function weighted<Name extends string>(weights: Partial<Record<Name, number>>): Name {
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
    send: () => [{ kind: "send", text: pick(WORDINGS, random())(`[prompt ${++prompts}]`), wait: random() < 0.3 }],
    stop: () => [{ kind: "stop" }],
    rm: () => [{ kind: "rm" }, { kind: "restore" }],
    restore: () => [{ kind: "restore" }],
    move: () => [{ kind: "move", to: pick(PLACES, random()) }],
  };

  const fault = (): Fault => ({
    kind: weighted<FaultKind>({ ...FAULT_WEIGHTS, ...(mix === "damage" && DAMAGE_WEIGHTS) }),
    delayMs: random() * 300,
    lastsMs: random() < 0.01 ? LONG_FAULT_MS : 50 + random() * 750,
    choices: [random(), random()],
  });

  function clientFor({ kind }: Operation, isBlind: boolean): ClientName {
    const mayLaunch = kind === "resume" || kind === "takeover" || kind === "take";
    const suitsRelease = mix === "release" && kind !== "send" && (isBlind || !mayLaunch);
    return suitsRelease && random() < RELEASED_SHARE ? RELEASED : pick(CLIENTS, random());
  }

  while (true) {
    const thread = Math.floor(random() * THREADS);
    const isBlind = mix === "release" && thread < BLIND_THREADS;
    const recipe = weighted(isBlind ? { ...STEP_WEIGHTS, send: 0 } : STEP_WEIGHTS);
    yield {
      thread,
      operations: recipes[recipe]().map((operation) => ({ client: clientFor(operation, isBlind), operation })),
      fault: random() < FAULTS_PER_STEP ? fault() : undefined,
    };
  }
}
