import type { Machine } from "./machine.js";

/** Makes a git repository with one commit on `main`, of `notes.txt` and a `.gitignore` for `*.log`. Gives its path. */
export async function makeCheckout(machine: Machine, directory: string): Promise<string> {
  await machine.must(`git init -q -b main '${directory}'; cd '${directory}'
    git config user.name dev; git config user.email dev@example.com
    echo first >notes.txt; echo '*.log' >.gitignore
    git add .; git commit -qm 'First commit'`);
  return machine.path(directory);
}
