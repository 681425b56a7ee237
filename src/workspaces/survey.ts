import * as z from "zod";
import { Refusal } from "../core/remedies.js";
import { objectId } from "../protocol/work.js";
import { readValues } from "./values.js";
import type { Workspace } from "./workspace.js";

const path = z.string().max(4096);

const historySchema = z.object({
  /** The repository's main checkout. */
  folder: path.optional(),
  remote: path.optional(),
  /** The first commit, which every whole clone has. */
  root: objectId.optional(),
  /** A sample, newest first. */
  commits: z.array(objectId).max(2000),
});

/** What tells a repository from others, and how far a clone of it has come. Outside a repository it is empty. */
export type History = z.infer<typeof historySchema>;

export async function readHistory(workspace: Workspace): Promise<History> {
  const all = await readValues(workspace, "survey.sh", ["history"]);
  const [[folder], [remote], [root]] = [all("folder"), all("remote"), all("root")];
  const { data } = historySchema.safeParse({ folder, remote, root, commits: all("commit") });
  if (!data) throw new Refusal("failed", `The history of ${workspace.label} is malformed.`, ...workspace.remedies(1));
  return data;
}

/** How many changes are uncommitted, and how many commits are neither on a remote nor reached by a `known` one. */
export async function countUnsaved(
  workspace: Workspace,
  known: string[],
): Promise<{ changes: number; commits: number }> {
  const all = await readValues(workspace, "survey.sh", ["unsaved", ...known]);
  const count = (key: string) => z.coerce.number().int().min(0).catch(0).parse(all(key)[0]);
  return { changes: count("changed"), commits: count("unpushed") };
}
