import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";
import { seedWithId } from "./seed.js";

export const copilot: LabHarness = {
  name: "copilot",
  path: async () => [`${await installed("copilot")}/node_modules/.bin`],
  env: {
    COPILOT_ALLOW_ALL: "true", // Also trusts every folder.
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_MODEL: "mock",
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_PROVIDER_BASE_URL: `${MOCK_URL}/v1`,
  },
  seed: seedWithId((id, prompt) => ["copilot", `--session-id=${id}`, "--silent", `--prompt=${prompt}`]),
};
