// Remedies for making and removing worktrees.
import { shellWord } from "../text.js";
import { says, type Wordings } from "./wording.js";

export const HOST = {
  list_worktrees: says("See them: mooring worktree ls"),
  rename_worktree: says("Use up to 64 letters, digits, _, . and -, as in the name of a branch."),
  other_worktree: says("Give --worktree another name."),
  use_worktree: says(
    ({ path }) => `Give --worktree another name. To work in that one, leave it out and add: --dir ${shellWord(path)}`,
    "path",
  ),
  name_checkout: says("Name the checkout, as in HOST:DIR, or bring this machine's with --from ."),
};

export const CLIENT = {
  repeat_setup: () => "Repeat the command with a --setup that works, or with --setup '' for none.",
} satisfies Wordings;
