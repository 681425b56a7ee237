import { expect, test } from "vitest";
import { MooringError } from "../../../src/core/errors.js";
import { Allowance } from "../../../src/mcp/allowance.js";
import { asPlainPrompt } from "../../../src/mcp/guards.js";

test.each(["", " ", "\n\t", "\x01", "\x1f", "\x85", "\u00a0", "\u200b", "\ufeff", "\u2800", "\u3164", " \x7f\u2060 "])(
  "a slash command is refused after %j",
  (start) => {
    expect(() => asPlainPrompt(`${start}/permissions`)).toThrow("Slash commands are refused");
  },
);

test("other text stays as it is, but for a start that would hide a ! from the harness's guard", () => {
  expect(["Read /etc/hosts\n/clear ", "\x85!ls"].map(asPlainPrompt)).toEqual(["Read /etc/hosts\n/clear ", "!ls"]);
});

test("a start that was refused is given back, and one that may have happened is not", async () => {
  const allowance = new Allowance(2);
  for (const code of ["missing_directory", "unreachable"] as const) {
    await expect(allowance.spend(() => Promise.reject(new MooringError(code, "No.")))).rejects.toMatchObject({ code });
  }
  expect(allowance.startsLeft).toBe(1);
});
