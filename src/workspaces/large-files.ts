import { wordRemedies } from "../core/remedies.js";
import { counted } from "../core/text.js";
import { asLines, type Git, objectIds } from "./git.js";
import { CommandFailure, readText, runScript, type Workspace } from "./workspace.js";

interface Copy {
  from: Workspace;
  to: Workspace;
  /** The repository in which `revisions`, as `git rev-list` takes them, are searched for pointers. */
  listedIn: Git;
  revisions: string[];
}

/** Copies the Git LFS contents that some commits and trees point to. Says false if one is now only at the source. */
export async function copyLargeFiles(
  { from, to, listedIn, revisions }: Copy,
  warn: (text: string) => void,
): Promise<boolean> {
  const pointed = objectIds(await readText(runScript(listedIn.workspace, "pointers.sh", revisions)));
  if (pointed.length === 0) return true;
  const missing = await findMissing(to, pointed);
  const wanted = missing ?? pointed;
  const absent = new Set((await findMissing(from, wanted)) ?? wanted);
  const sent = wanted.filter((id) => !absent.has(id));
  const files = (count: number) => `The content of ${counted(count, "LFS file")}`;
  if (absent.size > 0) warn(`${files(absent.size)} is not in ${from.label}, so git-lfs will ask its server.`);
  if (sent.length === 0) return true;
  if (!missing) {
    warn(
      `${files(sent.length)} stays in ${from.label}. ${wordRemedies([{ kind: "install_lfs_and_repeat", where: to.label }])}`,
    );
    return false;
  }
  const pack = runScript(from, "lfs.sh", ["pack"], { input: asLines(sent) });
  await readText(runScript(to, "lfs.sh", ["store"], { input: pack }));
  // A content is stored under its own digest, so one that was damaged is still missing.
  const damaged = (await findMissing(to, sent)) ?? sent;
  if (damaged.length > 0) warn(`${files(damaged.length)} is damaged in ${from.label}.`);
  return damaged.length === 0;
}

/** Undefined where git-lfs is not installed. */
async function findMissing(workspace: Workspace, ids: string[]): Promise<string[] | undefined> {
  if (ids.length === 0) return [];
  try {
    return objectIds(await readText(runScript(workspace, "lfs.sh", ["missing"], { input: asLines(ids) })));
  } catch (error) {
    if (error instanceof CommandFailure) return undefined;
    throw error;
  }
}
