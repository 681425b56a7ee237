// Remedies for notices and the tools for agents.
import type { Wordings } from "./wording.js";

export const HOST = {};

export const CLIENT = {} satisfies Wordings;
