import { expect, test } from "vitest";
import type { MooringError } from "../../../src/core/errors.js";
import { parseSettings } from "../../../src/core/settings.js";

function failureOf(text: string): MooringError {
  try {
    parseSettings(Buffer.from(`[notify]\n${text}\n`), "config.toml");
  } catch (error) {
    return error as MooringError;
  }
  throw new Error("It was accepted.");
}

test.each([
  ["url = localhost/hush", "line 2"],
  ['url = "http://localhost/hush', "line 2"],
  ['url = "http://localhost/hush"\noops', "line 3"],
  ['address = "http://localhost/hush"\noops', "line 3"],
  ['url = "localhost/hush"', "notify.url: expected an address that starts with https://"],
  ['url = "file:///hush"', "notify.url: expected an address"],
  ['address = "http://localhost/hush"', "notify.address: no such setting"],
])("a mistake in or beside the address for notices does not repeat it: %j", (text, said) => {
  const { code, message, hint } = failureOf(text);
  expect([code, message]).toEqual(["bad_config", expect.stringContaining(said)]);
  expect(message + hint).not.toContain("hush");
});
