import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";

const SWITCHES = [
  "DISABLE_AUTOUPDATE",
  "DISABLE_DEFAULT_PLUGINS",
  "DISABLE_LSP_DOWNLOAD",
  "DISABLE_MODELS_FETCH",
  "PURE",
];

/** OpenCode, or a fork of it that has put its own name on the folders and variables. */
export function openCodeNamed(name: string, pluginLibrary: string): Omit<LabHarness, "path"> {
  return {
    name,
    env: {
      ...Object.fromEntries(SWITCHES.map((each) => [`${name.toUpperCase()}_${each}`, "1"])),
      npm_config_offline: "true",
    },
    files: {
      // With these, it does not try to install its plugin library at every start.
      [`.config/${name}/node_modules/.keep`]: "",
      [`.config/${name}/package-lock.json`]: JSON.stringify({
        packages: { "": { dependencies: { [pluginLibrary]: "*" } } },
      }),
      [`.config/${name}/${name}.json`]: JSON.stringify({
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
      const events = await machine.must([name, "run", "--auto", "--format", "json"], { cwd: directory, input: prompt });
      const id = /"sessionID":"([^"]+)"/.exec(events)?.[1];
      if (!id) throw new Error(`${name} named no thread:\n${events}`);
      return id;
    },
  };
}

export const opencode: LabHarness = {
  ...openCodeNamed("opencode", "@opencode-ai/plugin"),
  path: async () => [`${await installed("opencode")}/path`],
};
