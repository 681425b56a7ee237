// Remedies for making and removing worktrees.
import { typeThread } from "../names.js";
import { shellWord } from "../text.js";
import type { Thread } from "../thread.js";
import { says, type Wordings } from "./wording.js";

export const HOST = {
  list_worktrees: says("See them: mooring worktree ls"),
  rename_worktree: says("Use up to 64 letters, digits, _, . and -, as in the name of a branch."),
  other_worktree: says("Give --worktree another name."),
  use_worktree: says(
    ({ path }) => `Give --worktree another name. To work in that one, leave it out and add: --dir ${shellWord(path)}`,
    "path",
  ),
  remove_worktree: says(({ name }) => `Remove it first: mooring worktree rm ${shellWord(name)}`, "name"),
  unlock_worktree: says(({ path }) => `In its repository, run: git worktree unlock ${shellWord(path)}`, "path"),
  move_folder: says(({ path }) => `Move ${shellWord(path)} away or delete it by hand, then try again.`, "path"),
  name_checkout: says("Name the checkout, as in HOST:DIR, or bring this machine's with --from ."),
};

export const CLIENT = {
  repeat_setup: () => "Repeat the command with a --setup that works, or with --setup '' for none.",
  own_worktree: ({ isCheckout }: { isCheckout: boolean }) =>
    `${isCheckout ? "To give each its own files" : "In a git checkout, each can have its own files"}: add --worktree NAME`,
  start_in_clone: ({ place }: { place: string }) => `To start there, name it: ${shellWord(place)}`,
  pull_worktree: ({ thread }: { thread: Thread }) => ["keep it", `mooring pull ${typeThread(thread)}`],
  force_worktree: ({ address }: { address: string }) => [
    "remove anyway",
    `mooring worktree rm ${shellWord(address)} --force`,
  ],
} satisfies Wordings;
