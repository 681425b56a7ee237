import { randomUUID } from "node:crypto";
import { MOCK_URL } from "../mock/server.js";
import { installed } from "../packages.js";
import type { LabHarness } from "./harness.js";

const KEY = "sk-ant-dummy-key-for-the-mock-model";

export const claude: LabHarness = {
  name: "claude",
  path: async () => [`${await installed("claude")}/node_modules/.bin`],
  env: {
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: MOCK_URL,
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_TELEMETRY: "1",
  },
  files: {
    ".claude/settings.json": JSON.stringify({ permissions: { defaultMode: "default" } }),
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNotice: true,
      hasSeenAutoDefaultNudge: true,
      bypassPermissionsModeAccepted: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
    }),
  },

  async prepare(machine, directory) {
    const state = JSON.parse(await machine.read(".claude.json"));
    if (state.projects?.[directory]?.hasTrustDialogAccepted) return;
    state.projects = { ...state.projects, [directory]: { hasTrustDialogAccepted: true } };
    // Renamed into place, since a running Claude may read the file at any moment.
    await machine.must("cat >.claude.json.lab; mv .claude.json.lab .claude.json", { input: JSON.stringify(state) });
  },

  async seed(machine, directory, prompt) {
    const id = randomUUID();
    await machine.must(["claude", "-p", "--session-id", id, "--", prompt], { cwd: directory });
    return id;
  },
};
