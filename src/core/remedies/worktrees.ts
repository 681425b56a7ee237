// Remedies for making and removing worktrees.
import type { Wordings } from "./wording.js";

export const HOST = {};

export const CLIENT = {} satisfies Wordings;
