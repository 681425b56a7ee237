// Remedies for carrying a checkout to a host.
import type { Wordings } from "./wording.js";

export const HOST = {};

export const CLIENT = {} satisfies Wordings;
