import * as z from "zod";
import { Refusal, type Remedy } from "../core/remedies.js";
import { objectId } from "../protocol/work.js";
import { parseValues } from "./values.js";
import { type RunOptions, runScript, type Workspace } from "./workspace.js";

const MAX_DESCRIPTION_BYTES = 1 << 20;
const MAX_OTHERS = 200;

const name = z.string().min(1).max(4096);

const descriptionSchema = z.object({
  /** The files as they are now, committed or not. */
  tree: objectId,
  head: objectId.optional(),
  headTree: objectId.optional(),
  /** The files as the work began, and as they were committed then. Only on request. */
  startTree: objectId.optional(),
  baseTree: objectId.optional(),
  /** What `head` does not contain: branches with stashes, tags, and the commits of detached worktrees. */
  others: z.array(z.object({ kind: z.enum(["branch", "tag", "worktree"]), commit: objectId, name })).max(MAX_OTHERS),
  /** Other worktrees that have uncommitted changes. */
  edits: z.array(z.object({ tree: objectId, head: objectId.optional(), name })).max(MAX_OTHERS),
  /** Submodules with uncommitted changes, or with commits that no remote has. */
  submodules: z.array(name).max(MAX_OTHERS),
  /** Repositories inside this one, which cannot travel with it. */
  nested: z.array(z.string()),
});

/** What `docker/work/export.sh` says of a checkout. */
export type Description = z.infer<typeof descriptionSchema>;

/** Reads the description that a script's output begins with. `rest` gives what follows, and must be read or returned. */
export async function readDescription(
  output: AsyncGenerator<Buffer>,
  ...remedies: Remedy[]
): Promise<{ description: Description; rest: AsyncGenerator<Buffer> }> {
  let start: Buffer = Buffer.alloc(0);
  while (!start.includes("\n\n") && start.length < MAX_DESCRIPTION_BYTES) {
    const { done, value } = await output.next();
    if (done) break;
    start = Buffer.concat([start, value]);
  }
  const end = start.indexOf("\n\n");
  const description = end < 0 ? undefined : parseDescription(start.subarray(0, end).toString());
  if (!description) {
    await output.return(undefined);
    const message = `The workspace is malformed, or has more than ${MAX_OTHERS} unmerged branches.`;
    throw new Refusal("failed", message, ...remedies);
  }
  async function* rest(): AsyncGenerator<Buffer> {
    yield start.subarray(end + 2);
    yield* output;
  }
  return { description, rest: rest() };
}

/** Runs a script that prints a description and nothing else. */
export async function describe(
  workspace: Workspace,
  script: string,
  args: string[],
  options?: RunOptions,
): Promise<Description> {
  const output = runScript(workspace, script, args, options);
  const { description, rest } = await readDescription(output, ...workspace.remedies(1));
  for await (const extra of rest) {
    if (extra.length > 0) throw new Refusal("failed", `The workspace of ${workspace.label} is malformed.`);
  }
  return description;
}

/** Every commit and tree of the work. */
export function listObjects({ tree, head, headTree, others, edits }: Description): string[] {
  const ids = [
    tree,
    head,
    headTree,
    ...others.map(({ commit }) => commit),
    ...edits.flatMap((one) => [one.tree, one.head]),
  ];
  return ids.filter((id) => id !== undefined);
}

function parseDescription(text: string): Description | undefined {
  const all = parseValues(text);
  const commits = (key: string, kind: string) =>
    all(key)
      .map((value) => value.split(" "))
      .map(([commit, ...words]) => ({ kind, commit, name: words.join(" ") }));
  return descriptionSchema.safeParse({
    ...Object.fromEntries(["tree", "head", "headTree", "startTree", "baseTree"].map((key) => [key, all(key)[0]])),
    others: [...commits("other", "branch"), ...commits("tag", "tag"), ...commits("detached", "worktree")],
    edits: all("edits")
      .map((value) => value.split(" "))
      .map(([tree, head, ...words]) => ({ tree, head: head === "-" ? undefined : head, name: words.join(" ") })),
    submodules: all("submodule"),
    nested: all("nested"),
  }).data;
}
