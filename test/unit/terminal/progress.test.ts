import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { isPrompting } from "../../../src/core/login-questions.js";
import { withProgress } from "../../../src/terminal/progress.js";

vi.mock("../../../src/core/login-questions.js");

const ERASE = "\r\x1b[K";
const stderr = { isTTY: true, write: (text: string) => written.push(text) };
let written: string[];

beforeEach(() => {
  written = [];
  stderr.isTTY = true;
  vi.useFakeTimers();
  vi.stubEnv("TERM", "xterm");
  vi.spyOn(process, "stderr", "get").mockReturnValue(stderr as unknown as typeof process.stderr);
  vi.mocked(isPrompting).mockReturnValue(false);
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("long work shows its latest text, cleaned and unwrapped, and the line is erased even after a failure", async () => {
  const failing = withProgress("Starting", async ({ update }) => {
    vi.advanceTimersByTime(400);
    update("two\nlines\x1b[2J");
    vi.advanceTimersByTime(100);
    throw new Error("It broke.");
  });
  await expect(failing).rejects.toThrow("It broke.");
  vi.advanceTimersByTime(1000);
  expect(written).toEqual([`${ERASE}\x1b[?7l⠋ Starting\x1b[?7h\r`, `${ERASE}\x1b[?7l⠙ two lines\x1b[?7h\r`, ERASE]);
});

test.each([
  ["for quick work", 399, () => {}],
  ["into a pipe", 1000, () => Object.assign(stderr, { isTTY: false })],
  ["on a dumb terminal", 1000, () => vi.stubEnv("TERM", "dumb")],
  ["over a login's prompt", 1000, () => vi.mocked(isPrompting).mockReturnValue(true)],
])("nothing is written %s", async (_, ms, arrange) => {
  arrange();
  const work = async () => {
    vi.advanceTimersByTime(ms);
    return "the result";
  };
  expect(await withProgress("Working", work)).toBe("the result");
  expect(written).toEqual([]);
});
