import { expect, test } from "vitest";
import { holdsSecret } from "../../../src/broker/runs/secrets.js";

const variables = { SERVICE_TOKEN: "dummy-5f1c", EDITOR: "long-named-editor" };

test.each([
  [["--api-key", "abc"], true],
  [["-c", "provider.api_key=abc"], true],
  [["--proxy", "http://me:abc@localhost"], true],
  [["--header", "X: dummy-5f1c"], true],
  [["--model", "long-named-editor"], false],
  [["--max-tokens", "100"], false],
  [["-c", 'mcp_servers.a={bearer_token_env_var="SERVICE_TOKEN"}'], false],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the harness expands it
  [["--mcp-config", '{"Authorization": "Bearer ${SERVICE_TOKEN}"}'], false],
])("%j holds a secret: %s", (args, expected) => {
  expect(holdsSecret(args, variables)).toBe(expected);
});
