// Remedies for reading, pulling and pushing an agent's code.
import { typeThread } from "../names.js";
import { shellWord } from "../text.js";
import type { Thread } from "../thread.js";
import type { Wordings } from "./wording.js";

export const HOST = {};

export const CLIENT = {
  look_inside: ({ address }: { address: string }) => `Look at it with: mooring sandbox shell ${address}`,
  open_shell: ({ thread }: { thread: Thread }) => `Look at it with: mooring shell ${typeThread(thread)}`,
  add_git_to_image: () => "Give it an image that has git.",
  shorten_diff: () => "Add --stat, or pull them.",
  other_branch: () => "Choose another branch with --branch NAME.",
  enter_same_repository: () => "Run this in your checkout of the agent's repository.",
  check_out_submodule: ({ path }: { path: string }) =>
    `Check it out here, and pull again: git submodule update --init -- ${shellWord(path)}`,
  install_lfs_and_repeat: ({ where }: { where: string }) => `Install git-lfs for ${where}, and repeat this.`,
  install_editor: () => "Install its command from the editor's command palette, or give its path with --editor.",
  name_editor: () => "Give --editor one of code, cursor and zed.",
  other_editor: () => "Use --editor code or --editor cursor, or pull the work and open it here.",
} satisfies Wordings;
