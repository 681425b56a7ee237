import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { findObstacle } from "./obstacle.js";
import { canInstall, HAS_MICROMAMBA } from "./packages.js";
import { CHECKOUT, LAB } from "./paths.js";

/** Builds the command and installs what the lab needs. Vitest runs this once, before any lab test. */
export function setup(): void {
  const obstacle = findObstacle();
  if (obstacle && process.env.CI) throw new Error(`CI may not skip the lab's tests, but ${obstacle}.`);
  if (obstacle) {
    console.warn(`Skipping the tests in test/e2e: ${obstacle}.`);
    return;
  }
  if (!HAS_MICROMAMBA && process.env.CI) throw new Error("CI may not skip the tests that need micromamba.");
  if (!HAS_MICROMAMBA) {
    const left = readdirSync(join(LAB, "packages")).filter((name) => !canInstall(name));
    console.warn(
      `Without micromamba, the tests of ${left.join(", ")} are skipped, and every host has Debian's Python.`,
    );
  }
  execFileSync(process.execPath, ["build.mjs"], { cwd: CHECKOUT, stdio: "inherit" });
  execFileSync(join(LAB, "install.sh"), { stdio: "inherit" });
}
