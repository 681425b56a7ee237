import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";

export const opencode: LabHarness = {
  name: "opencode",
  path: async () => [`${await installed("opencode")}/path`],
  env: {
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_PURE: "1",
    npm_config_offline: "true",
  },
  files: {
    // With these, it does not try to install its plugin library at every start.
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": JSON.stringify({
      packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
    }),
    ".config/opencode/opencode.json": JSON.stringify({
      model: "mock/mock",
      enabled_providers: ["mock"],
      share: "disabled",
      provider: {
        mock: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: `${MOCK_URL}/v1`, apiKey: "dummy" },
          models: { mock: {} },
        },
      },
    }),
  },

  async seed(machine, directory, prompt) {
    const events = await machine.must(["opencode", "run", "--format", "json"], { cwd: directory, input: prompt });
    const id = /"sessionID":"([^"]+)"/.exec(events)?.[1];
    if (!id) throw new Error(`OpenCode named no thread:\n${events}`);
    return id;
  },
};
