import { type Description, readDescription } from "./description.js";
import { runScript, type Workspace } from "./workspace.js";

/** A checkout on its way. `bytes` is what `import.sh` reads. */
export interface Packed {
  description: Description;
  bytes: AsyncGenerator<Buffer>;
}

/** A checkout that is about to be sent. */
export interface Sender {
  workspace: Workspace;
  /** Present for a sandbox. A remote that one names is not to be trusted with a push, so only its branch is passed on. */
  untrusted?: { branch: string | null };
}

const OF_THE_WORK = /^(tree|head|headTree|shallow) [0-9a-f]+$/;

/** Lends `use` the checkout with its uncommitted changes, less what the `known` commits hold. It is only read. */
export async function withPacked<T>(
  { workspace, untrusted }: Sender,
  known: string[],
  use: (packed: Packed) => Promise<T>,
): Promise<T> {
  const output = runScript(workspace, "export.sh", ["pack", ...known]);
  const seen: Buffer[] = [];
  async function* recorded(): AsyncGenerator<Buffer> {
    for (let next = await output.next(); !next.done; next = await output.next()) {
      seen.push(next.value);
      yield next.value;
    }
  }
  async function* bytes(): AsyncGenerator<Buffer> {
    const start = Buffer.concat(seen);
    yield untrusted ? withOnlyBranch(start, untrusted.branch) : start;
    yield* output;
  }
  try {
    const { description } = await readDescription(recorded(), ...workspace.remedies(1));
    return await use({ description, bytes: bytes() });
  } finally {
    // Not awaited: a read that is under way ends first.
    output.return(undefined).catch(() => {});
  }
}

function withOnlyBranch(start: Buffer, branch: string | null): Buffer {
  const end = start.indexOf("\n\n");
  const lines = start.subarray(0, end).toString().split("\n");
  const kept = lines.filter((line) => OF_THE_WORK.test(line));
  if (branch) kept.push(`branch ${branch.split("\n")[0]}`);
  return Buffer.concat([Buffer.from(kept.join("\n")), start.subarray(end)]);
}
