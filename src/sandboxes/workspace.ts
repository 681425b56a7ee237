import { posix } from "node:path";
import type { SandboxRecord } from "../protocol/sandbox-record.js";
import type { AgentWork } from "../workspaces/agent-work.js";
import { type Description, listObjects } from "../workspaces/description.js";
import { readFrames } from "../workspaces/frames.js";
import type { Process, Workspace } from "../workspaces/workspace.js";
import type { Execution } from "./engine.js";
import type { HeldSandbox } from "./held.js";
import { INSIDE } from "./plan.js";

const MAX_DELIVERED = 1000;
/** Earlier releases refuse a record with a longer id. Git takes this much of a SHA-256 id as its abbreviation. */
const RECORDED_DIGITS = 40;
const NOT_FOUND = 127;
const WHOLE = { MOORING_WORKSPACE: "repository" };

/** A directory of the running container, where whatever the workspace has planted can do no harm. */
export function inSandbox(sandbox: HeldSandbox, directory: string = INSIDE.work): Workspace {
  const { address, engine, container } = sandbox;
  const isWhole = directory === INSIDE.work;
  return {
    label: isWhole ? address : `${directory} of ${address}`,
    remedies: (status) => [status === NOT_FOUND ? { kind: "add_git_to_image" } : { kind: "look_inside", address }],
    at: (path) => inSandbox(sandbox, posix.resolve(directory, path)),
    start: async (argv, { env, hasInput }) => {
      const variables = { ...(isWhole && WHOLE), ...env };
      return toProcess(await engine.execute(container, { argv, directory, env: variables, stdin: hasInput }), false);
    },
  };
}

/** All of the workspace is the agent's. */
export function workOfSandbox(sandbox: HeldSandbox): AgentWork {
  const { origin, delivered } = sandbox.record;
  return {
    workspace: inSandbox(sandbox),
    title: `the sandbox ${sandbox.address}`,
    name: sandbox.name,
    identity: sandbox.container,
    scope: WHOLE,
    start: { tree: origin?.tree ?? null, commit: origin?.commit },
    delivered,
    noteDelivered: (ids) => sandbox.save({ delivered: addDelivered(delivered, ids) }),
  };
}

export function toProcess({ stream, resize, status }: Execution, hasTerminal: boolean): Process {
  async function* output(): Process["output"] {
    if (hasTerminal) for await (const bytes of stream) yield { source: "stdout", bytes };
    else for await (const { source, bytes } of readFrames(stream)) if (source !== "status") yield { source, bytes };
  }
  return { input: stream, output: output(), resize, status, close: () => stream.destroy() };
}

/** An object's id as a sandbox's record has it. */
function asRecorded(id: string): string {
  return id.slice(0, RECORDED_DIGITS);
}

/** What a sandbox's record gains once the work described has come in from `source`. */
export function recordArrival(source: string, description: Description): Pick<SandboxRecord, "origin" | "delivered"> {
  const { tree, head } = description;
  return {
    origin: { source, tree: asRecorded(tree), commit: head ? asRecorded(head) : null },
    delivered: addDelivered([], listObjects(description)),
  };
}

/** What a sandbox's record should count as delivered once these objects exist outside it too. */
function addDelivered(delivered: string[], ids: string[]): string[] {
  const added = ids.map(asRecorded);
  return [...new Set([...delivered.filter((id) => !added.includes(id)), ...added])].slice(-MAX_DELIVERED);
}
