export const THREAD_STATES = ["saved", "starting", "running", "external", "ending", "moving", "unknown"] as const;
export type ThreadState = (typeof THREAD_STATES)[number];

/** Whether something is known to have the thread, and so has to be stopped before a delete or a move. */
export function isInUse({ state }: { state: ThreadState }): boolean {
  return state !== "saved" && state !== "unknown";
}

export const ACTIVITIES = ["working", "waiting", "idle"] as const;
export type Activity = (typeof ACTIVITIES)[number];

/** The attachment that may type into a run. */
export interface Controller {
  client: string;
  epoch: number;
  since: string;
}

export interface Run {
  id: string;
  startedAt: string;
  controller: Controller | null;
}

/** One conversation, as `ls --json` prints it. Times are ISO 8601. */
export interface Thread {
  /** Opaque, unique and stable; accepted wherever a thread is named. */
  ref: string;
  host: string;
  harness: string;
  /** Null until a new run's harness has shown which thread it made. */
  id: string | null;
  /** The name that a person gave it, which names it as its id does. */
  name: string | null;
  title: string | null;
  directory: string | null;
  branch: string | null;
  /** The name of the worktree that holds its directory, if Mooring made that. */
  worktree: string | null;
  sandbox: string | null;
  state: ThreadState;
  activity: Activity | null;
  /** While `activity` is `waiting`: since when. */
  waitingSince: string | null;
  run: Run | null;
  /** It is `saved`, and its last interactive run neither exited nor was stopped, as after a reboot. */
  interrupted: boolean;
  /** It is listed first, is spared by deletes in bulk, and outlasts its harness's own clean-up. */
  pinned: boolean;
  /** A turn has finished, or a run has ended, since anybody last looked at it. */
  unread: boolean;
  createdAt: string;
  updatedAt: string;
  kind: "interactive" | "headless" | "subagent";
  archived: boolean;
  /** Nobody has prompted it. */
  empty: boolean;
  /** For a subagent thread, the id of the thread that started it. */
  parent: string | null;
  /** The folder or database on the host that holds it. */
  store: string;
  /** Why the state is `external`, `ending`, `moving` or `unknown`. */
  reason: string | null;
  /** True when this row is the catalog's last knowledge, and the host was not asked or did not answer. */
  cached: boolean;
}

export interface HostStatus {
  name: string;
  status: "ok" | "cached" | "unreachable" | "needs_login" | "failed";
  error?: string;
}

export interface Listing {
  threads: Thread[];
  hosts: HostStatus[];
  warnings: string[];
}

/** One installation of Mooring. */
export interface Client {
  id: string;
  name: string;
}

/** A change in a thread that has a writer, or had one until now. */
export interface ThreadChange {
  /** `started`: it has a writer, and had none when it was last seen. `waiting`: it needs a person. */
  event: "started" | "working" | "waiting" | "idle" | "ended";
  at: string;
  thread: Thread;
}
