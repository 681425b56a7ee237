import { installed } from "../packages.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import type { LabHarness } from "./harness.js";

/** Claude Code and Codex as they were about three months before the pinned versions. */
export const older: LabHarness[] = [claude, codex].map((harness) => ({
  ...harness,
  path: async () => [`${await installed(`older-${harness.name}`)}/node_modules/.bin`],
}));
