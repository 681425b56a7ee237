import { parse, stringify } from "smol-toml";
import { expect, test } from "vitest";
import { claude } from "../../support/lab/harnesses/claude.js";
import { codex } from "../../support/lab/harnesses/codex.js";
import { gemini } from "../../support/lab/harnesses/gemini.js";
import { describeLab, eventually } from "../../support/lab/index.js";
import { MOCK_URL } from "../../support/lab/mock/server.js";
import { useFleet } from "../../support/runs.js";

const [CODEX_CONFIG, GEMINI_SETTINGS] = [".codex/config.toml", ".gemini/settings.json"];
const provider = { name: "mock", base_url: `${MOCK_URL}/v1`, wire_api: "responses", requires_openai_auth: true };
const codexConfig = { ...parse(codex.files?.[CODEX_CONFIG] ?? ""), model_providers: { mock: provider } };
const geminiSettings = { ...JSON.parse(gemini.files?.[GEMINI_SETTINGS] ?? ""), security: {} };

/** Each still points at the mock, but has not been told how to log in. */
const ASKING = [
  { ...claude, files: { ".claude.json": JSON.stringify({ hasCompletedOnboarding: true }) }, asks: /API key/ },
  { ...codex, files: { [CODEX_CONFIG]: stringify(codexConfig) }, asks: /Sign in/ },
  { ...gemini, files: { [GEMINI_SETTINGS]: JSON.stringify(geminiSettings) }, asks: /authenticate/ },
];

describeLab("a harness that asks how to log in", (lab) => {
  const fleet = useFleet(lab, { harnesses: ASKING });

  test.each(ASKING)("$name is waiting", async ({ name, asks }) => {
    const { laptop, vm } = fleet;
    const { thread } = await laptop.json(["new", name, "--host", "vm1", "--dir", await vm.prepare("app"), "--detach"]);
    const run = `vm1:${thread.run.id}`;
    await eventually(async () => {
      const { thread, screen } = await laptop.json(["peek", run]);
      expect(screen).toMatch(asks);
      expect(thread.activity, screen).toBe("waiting");
    });
    expect(await laptop.json(["wait", run])).toMatchObject({ event: "waiting" });
    await laptop.must(["mooring", "stop", run]);
  });
});
