import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";
import { seedWithId } from "./seed.js";

const mock = { baseUrl: `${MOCK_URL}/v1`, api: "openai-completions", apiKey: "dummy", models: [{ id: "mock" }] };

export const pi: LabHarness = {
  name: "pi",
  path: async () => [`${await installed("pi")}/path`],
  env: { PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" },
  files: {
    ".pi/agent/models.json": JSON.stringify({ providers: { mock } }),
    ".pi/agent/settings.json": JSON.stringify({ defaultProvider: "mock", defaultModel: "mock" }),
  },
  seed: seedWithId((id, prompt) => ["pi", "--session-id", id, "--print", "--", prompt]),
};
