// Remedies for copying files, and forking threads.
import type { Wordings } from "./wording.js";

export const HOST = {};

export const CLIENT = {} satisfies Wordings;
