// Remedies for the live list.
import type { Wordings } from "./wording.js";

export const CLIENT = {
  list_live: () => "See what they are doing: mooring ls --live",
} satisfies Wordings;
