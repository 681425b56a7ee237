import { type AgentWork, scopeOfSubmodule } from "./agent-work.js";
import { describe } from "./description.js";

/** By SHA-1 and by SHA-256. */
const EMPTY_TREES = [
  "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
  "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
];
const MAX_SUBMODULES = 200;

/** A phrase for each part of the work that exists only in the agent's checkout. */
export function findUnpulled(work: Pick<AgentWork, "workspace" | "scope" | "delivered">): Promise<string[]> {
  const safe = [...EMPTY_TREES, ...work.delivered];
  const isNew = (id: string | undefined) => id !== undefined && !safe.some((known) => id.startsWith(known));
  // A checkout can make up submodules without end. Those beyond the limit count as unpulled.
  let visited = 0;

  async function look({ workspace, scope }: Pick<AgentWork, "workspace" | "scope">): Promise<string[]> {
    const found = await describe(workspace, "export.sh", ["describe"], { env: scope });
    const phrases = [
      ...(isNew(found.head) ? ["commits"] : []),
      ...(found.tree !== found.headTree && isNew(found.tree) ? ["uncommitted changes"] : []),
      ...found.others.filter(({ commit }) => isNew(commit)).map(({ kind, name }) => `the ${kind} ${name}`),
      ...found.edits.filter(({ tree, head }) => isNew(tree) || isNew(head)).map(({ name }) => `the worktree ${name}`),
      ...found.nested.map((path) => `the repository ${path}`),
    ];
    for (const path of found.submodules) {
      const submodule = { workspace: workspace.at(path), scope: scopeOfSubmodule(scope) };
      if (++visited > MAX_SUBMODULES || (await look(submodule)).length > 0) phrases.push(`the submodule ${path}`);
    }
    return phrases;
  }
  return look(work);
}
