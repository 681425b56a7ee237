import { expect, onTestFinished, test, vi } from "vitest";
import { createMooring } from "../../../src/index.js";

test("on Windows, Mooring says to use WSL", () => {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => platform.mockRestore());
  expect(createMooring).toThrow(expect.objectContaining({ code: "unsupported", hint: expect.stringContaining("WSL") }));
});
