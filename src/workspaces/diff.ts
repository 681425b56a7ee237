import { Refusal } from "../core/remedies.js";
import type { AgentWork } from "./agent-work.js";
import { readText, runScript } from "./workspace.js";

const MAX_DIFF_BYTES = 32 << 20;

/** Everything that has changed since the work began, committed or not. The text is the agent's own: untrusted. */
export function diffWork({ workspace, scope, start }: AgentWork, stat: boolean): Promise<string> {
  const args = ["diff", start.tree ?? "-", ...(stat ? ["--stat"] : [])];
  return readText(runScript(workspace, "export.sh", args, { env: scope }), MAX_DIFF_BYTES, () => {
    const message = `The changes in ${workspace.label} come to more than ${MAX_DIFF_BYTES >> 20} MiB.`;
    return new Refusal("too_large", message, { kind: "shorten_diff" });
  });
}
