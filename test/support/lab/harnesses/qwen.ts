import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";
import { seedWithId } from "./seed.js";

export const qwen: LabHarness = {
  name: "qwen",
  path: async () => [`${await installed("qwen")}/path`],
  env: {},
  files: {
    // In a file of its own, since other harnesses read the same variables.
    ".qwen/.env": `OPENAI_API_KEY=dummy\nOPENAI_BASE_URL=${MOCK_URL}/v1\nOPENAI_MODEL=mock\n`,
    ".qwen/settings.json": JSON.stringify({
      security: { auth: { selectedType: "openai" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    }),
  },
  seed: seedWithId((id, prompt) => ["qwen", "--session-id", id, "--yolo", `--prompt=${prompt}`]),
};
