import { type Remedy, wordRemedies } from "../core/remedies.js";
import { counted, listSome, oneLine } from "../core/text.js";
import type { Description } from "./description.js";
import { readValues } from "./values.js";
import { readText, runScript, type Workspace } from "./workspace.js";

const LFS_OID = /^[0-9a-f]{64}$/;

/** A checkout that has just been made of `tree`. */
export interface Arrival {
  workspace: Workspace;
  tree: string;
  /** The checkout that it was sent from, and what that said of itself. */
  from?: Workspace;
  description?: Description;
}

interface Lacking {
  submodules: string[];
  /** The files of Git LFS that are only pointers. */
  pointers: string[];
  hasLfs: boolean;
  /** Contents that its repository does not hold. */
  wanted: string[];
}

/** Fills in the files of Git LFS, and gives a warning for each part of the work that has not come. */
export async function completeArrival(arrival: Arrival): Promise<string[]> {
  const { workspace, description } = arrival;
  const before = await findLacking(arrival);
  const lacking = before.hasLfs ? await fillIn(arrival, before.wanted) : before;
  return [...warnOfLacking(lacking, workspace.label), ...(description ? warnOfStaying(description) : [])];
}

async function findLacking({ workspace, tree }: Arrival): Promise<Lacking> {
  const all = await readValues(workspace, "lfs.sh", ["lacking", tree]);
  const wanted = [...new Set(all("wanted"))].filter((oid) => LFS_OID.test(oid));
  return { submodules: all("submodule"), pointers: all("pointer"), hasLfs: all("lfs").length > 0, wanted };
}

async function fillIn(arrival: Arrival, wanted: string[]): Promise<Lacking> {
  const { workspace, tree, from = workspace } = arrival;
  const contents = runScript(from, "lfs.sh", ["pack"], { input: wanted.map((oid) => `${oid}\n`) });
  await readText(runScript(workspace, "lfs.sh", ["fill", tree], { input: contents }));
  return findLacking(arrival);
}

function warnOfLacking({ submodules, pointers, hasLfs }: Lacking, place: string): string[] {
  const warnings: string[] = [];
  if (submodules.length > 0) {
    const what = counted(submodules.length, "submodule is", "submodules are");
    warnings.push(withHint(`In ${place}, ${what} empty: ${listSome(submodules)}.`, { kind: "update_submodules" }));
  }
  if (pointers.length > 0) {
    const what = counted(pointers.length, "file of Git LFS is only a pointer", "files of Git LFS are only pointers");
    warnings.push(
      withHint(`In ${place}, ${what}: ${listSome(pointers)}.`, { kind: hasLfs ? "pull_lfs" : "install_lfs" }),
    );
  }
  return warnings;
}

function warnOfStaying({ submodules, nested, others, edits }: Description): string[] {
  const unpushed = `Changes or commits that no remote has stay behind in ${submodules.length > 1 ? "the submodules" : "the submodule"}`;
  return [
    ...(submodules.length > 0 ? [withHint(`${unpushed} ${listSome(submodules)}.`, { kind: "push_submodules" })] : []),
    ...nested.map((path) => `${oneLine(path)} is a repository of its own; it stays behind.`),
    ...others.map(
      ({ kind, name }) => `The ${kind === "branch" ? "branch or stash" : kind} ${oneLine(name)} stays behind.`,
    ),
    ...edits.map(({ name }) => `The worktree ${oneLine(name)} stays behind.`),
  ];
}

function withHint(text: string, remedy: Remedy): string {
  return `${oneLine(text)}\n  ${wordRemedies([remedy])}`;
}
