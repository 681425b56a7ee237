// Remedies for work on many threads at once, and for the copies of pinned threads.
import { shellWord } from "../text.js";
import { says } from "./wording.js";

export const HOST = {
  restore_vanished: says(({ id }) => `Bring it back: mooring trash restore ${shellWord(id)}`, "id"),
};
