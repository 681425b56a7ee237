import type { Workspace } from "./workspace.js";

/** How a checkout stood when the work began. */
export interface Start {
  /** The files, committed or not. Null for none. */
  tree: string | null;
  /** Null if there was no commit yet, and absent if that is not known. */
  commit?: string | null;
}

/** The checkout in which an agent works, with what Mooring knows of it. */
export interface AgentWork {
  /** At the checkout's root. */
  workspace: Workspace;
  /** For a sentence, such as "the sandbox vm1:api". */
  title: string;
  /** For the branch that it is pulled to. */
  name: string;
  /** Unique for ever, so that a later sandbox or worktree of the same name cannot pass for this one. */
  identity: string;
  /** The variables that tell `export.sh` what counts besides HEAD and the files. */
  scope: Record<string, string>;
  start: Start;
  /** Commits and trees that exist outside it too, perhaps abbreviated. */
  delivered: string[];
  noteDelivered(ids: string[]): Promise<void>;
}

/** A submodule's branches are the agent's only where the whole checkout is. */
export function scopeOfSubmodule(scope: AgentWork["scope"]): AgentWork["scope"] {
  return scope.MOORING_WORKSPACE ? { MOORING_WORKSPACE: "submodule" } : {};
}
