// Remedies for reading, pulling and pushing an agent's code.
import type { Wordings } from "./wording.js";

export const HOST = {};

export const CLIENT = {} satisfies Wordings;
