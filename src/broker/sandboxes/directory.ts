import { posix } from "node:path";
import { INSIDE } from "../../sandboxes/plan.js";

/** A directory as it was typed for a launch. In a sandbox, a relative one is under the workspace. */
export function underWorkspace(sandbox: string | null, typed: string): string {
  return sandbox === null || typed.startsWith("~") ? typed : posix.resolve(INSIDE.work, typed);
}
