// Remedies for carrying a checkout to a host.
import type { Wordings } from "./wording.js";

export const HOST = {};

const NEVER_PUSHED = "That gets only what was pushed.";

export const CLIENT = {
  update_submodules: () => "Run there: git submodule update --init --recursive",
  push_submodules: () => "Commit and push them in the submodule, then fetch them there.",
  pull_lfs: () => `Run there: git lfs pull. ${NEVER_PUSHED}`,
  install_lfs: () =>
    `Install git-lfs there, or in a sandbox's image, and run: git lfs install && git lfs pull. ${NEVER_PUSHED}`,
  name_clone: () => "Name a clone of the same repository, or a new folder, or leave the directory out.",
  commit_first: () => "Make a commit there first, or leave out --worktree.",
  add_with_work: () => "Add --with-work.",
  deepen_clones: () => "If either clone is shallow or out of date, run in it: git fetch --unshallow, or git fetch",
} satisfies Wordings;
