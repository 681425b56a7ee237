// Remedies for copying files, and forking threads.
import { says, type Wordings } from "./wording.js";

export const HOST = {
  pack_files: says("Copy a part of it, or pack it into one archive first."),
};

export const CLIENT = {
  overwrite: () => "Add --force to overwrite, or name another folder with --dir.",
  copy_elsewhere: () => "Move that away, or name another folder with --dir.",
  fork_apart: () => "To give a fork a copy of the work, add --worktree NAME.",
  fork_later: () => "Give it a prompt first.",
  copy_apart: () => "Copy them one at a time, into different folders with --dir.",
} satisfies Wordings;
