import type { Machine } from "../../support/lab/index.js";

export const WORKTREES = "/home/dev/.local/share/mooring/worktrees";

/** A repository with one commit of `notes.txt`, and an ignored `.env` that its `.worktreeinclude` names. */
export async function makeCheckout(machine: Machine, directory: string): Promise<void> {
  await machine.must(
    `git config --global user.name dev; git config --global user.email dev@example.com
    git init -q -b main "$directory"; cd "$directory"
    seq 20 >notes.txt; echo .env | tee .gitignore >.worktreeinclude; echo KEY=1 >.env
    git add -A; git commit -qm first`,
    { env: { directory } },
  );
}
