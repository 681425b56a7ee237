import { stringify } from "smol-toml";
import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";
import { seedWithId } from "./seed.js";

const URL = `${MOCK_URL}/v1`;

export const grok: LabHarness = {
  name: "grok",
  path: async () => [`${await installed("grok")}/path`],
  env: {
    XAI_API_KEY: "dummy",
    GROK_CLI_CHAT_PROXY_BASE_URL: URL,
    GROK_MODELS_BASE_URL: URL,
    GROK_XAI_API_BASE_URL: URL,
    GROK_DISABLE_AUTOUPDATER: "1",
    GROK_TELEMETRY_ENABLED: "0",
  },
  files: {
    ".grok/config.toml": stringify({
      models: { default: "mock", session_summary: "mock" },
      model: { mock: { model: "mock", base_url: URL, api_key: "dummy", api_backend: "chat_completions" } },
    }),
  },
  seed: seedWithId((id, prompt) => ["grok", "--session-id", id, "--always-approve", `--single=${prompt}`]),
};
