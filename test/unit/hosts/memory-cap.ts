import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect } from "vitest";

const CAP_BYTES = 500_000_000;

/**
 * Caps the memory of the process that runs this test file. The kernel's limit counts buffers, which a cap on the heap
 * would not. Only Linux can set it on a running process.
 */
export function capMemory(): void {
  if (process.platform !== "linux") return;
  const prlimit = (...args: string[]) =>
    execFileSync("prlimit", [`--pid=${process.pid}`, ...args], { encoding: "utf8" });
  const before = prlimit("--data", "--output=SOFT", "--noheadings").trim();
  beforeAll(() => {
    prlimit(`--data=${CAP_BYTES}:`);
    expect(() => Buffer.alloc(CAP_BYTES)).toThrow("allocation failed");
  });
  afterAll(() => void prlimit(`--data=${before}:`));
}
