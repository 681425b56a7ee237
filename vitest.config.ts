import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Lab tests spend much of their time waiting, so one worker a core would leave cores idle.
    maxWorkers: Math.min(availableParallelism() + 2, 8),
    minWorkers: 1,
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 60_000 } },
      {
        test: {
          name: "lab",
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: "test/support/lab/setup.ts",
          testTimeout: 180_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
