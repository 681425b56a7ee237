import { describe, expect, test } from "vitest";
import { findHarness, HARNESS_NAMES } from "../../../src/harnesses/index.js";

const thread = { id: "t1", directory: "/w", file: "/store/t1" };
const failure = (code: string, message: RegExp) =>
  expect.objectContaining({ code, message: expect.stringMatching(message) });

describe("findHarness", () => {
  const mine = { program: "agent", args: ["open", "--thread={id}"] };

  test.each(["nope", "constructor"])("names the known harnesses when asked for %s", (name) => {
    expect(() => findHarness(name, { mine })).toThrow(failure("bad_usage", /claude, codex, .*railway, mine\./));
  });

  test("refuses a declaration under a built-in name", () => {
    expect(() => findHarness("pi", { pi: mine })).toThrow(failure("bad_config", /"pi", which is built in/));
  });

  test("a declared harness opens a thread by id, and takes neither a prompt nor another id", () => {
    const harness = findHarness("mine", { mine });
    expect(harness.resume(thread, ["-v"]).argv).toEqual(["agent", "open", "--thread=t1", "-v"]);
    expect(harness.findForbidden(["-v", "--thread", "t2"])).toBe("--thread");
    expect(() => harness.start({ ...thread, prompt: "hi" }, [])).toThrow(failure("bad_usage", /first prompt/));
  });
});

test.each(HARNESS_NAMES)("%s refuses the arguments of its own resume, and allows a choice of model", (name) => {
  const harness = findHarness(name, {});
  expect(harness.findForbidden(harness.resume(thread, []).argv.slice(1))).toBeDefined();
  expect(harness.findForbidden(["--model", "m"])).toBeUndefined();
});

test("Gemini is not given a first prompt on a resume, which it would answer without the history", () => {
  expect(() => findHarness("gemini", {}).resume(thread, ["-i", "go"])).toThrow(failure("bad_usage", /before it has/));
});
