import { MooringError } from "../core/errors.js";
import { whileAwake } from "./container.js";
import type { HeldSandbox } from "./held.js";
import { describe, runInWorkspace } from "./workspace.js";

const MAX_DIFF_BYTES = 32 << 20;
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** Everything that has changed since the work came in, committed or not. The text is the sandbox's own: untrusted. */
export function diffWork(sandbox: HeldSandbox, stat: boolean): Promise<string> {
  const args = ["diff", sandbox.record.origin?.tree ?? "-", ...(stat ? ["--stat"] : [])];
  return whileAwake(sandbox, async () => {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of runInWorkspace(sandbox, "export.sh", args)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_DIFF_BYTES) {
        const message = `The changes in ${sandbox.address} come to more than ${MAX_DIFF_BYTES >> 20} MiB.`;
        throw new MooringError("too_large", message, "Add --stat, or pull them.");
      }
    }
    return Buffer.concat(chunks).toString();
  });
}

/** A phrase for each part of the work that exists only in the sandbox. */
export async function findUnpulled(sandbox: HeldSandbox): Promise<string[]> {
  if (!(await sandbox.ask("sandbox.has_work", {}))) return [];
  const { tree, head, headTree, others, nested } = await whileAwake(sandbox, () =>
    describe(sandbox, "export.sh", ["describe"]),
  );
  const isSafe = (id: string | undefined) => !id || id === EMPTY_TREE || sandbox.record.delivered.includes(id);
  return [
    ...(isSafe(head) ? [] : ["commits"]),
    ...(tree === headTree || isSafe(tree) ? [] : ["uncommitted changes"]),
    ...others.filter(({ commit }) => !isSafe(commit)).map(({ name }) => `the branch ${name}`),
    ...nested.map((path) => `the repository ${path}`),
  ];
}
