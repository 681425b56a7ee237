import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";

const mock = {
  baseUrl: `${MOCK_URL}/v1`,
  api: "openai-completions",
  apiKey: "dummy",
  models: [{ id: "mock", name: "mock", input: ["text", "image"] }],
};

export const omp: LabHarness = {
  name: "omp",
  path: async () => [`${await installed("omp")}/path`],
  env: {},
  // JSON is YAML too.
  files: {
    ".omp/agent/models.yml": JSON.stringify({ providers: { mock } }),
    ".omp/agent/config.yml": JSON.stringify({
      modelRoles: { default: "mock/mock" },
      startup: { checkUpdate: false, setupWizard: false },
      disabledProviders: ["ollama", "llama.cpp", "lm-studio"],
    }),
  },

  async seed(machine, directory, prompt) {
    const events = await machine.must(["omp", "--mode=json", "--print", "--", prompt], { cwd: directory });
    const id = /"type":"session",.*?"id":"([^"]+)"/.exec(events)?.[1];
    if (!id) throw new Error(`oh-my-pi named no thread:\n${events}`);
    return id;
  },
};
