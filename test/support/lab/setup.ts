import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { findObstacle } from "./obstacle.js";
import { CHECKOUT, LAB } from "./paths.js";

/** Builds the command and installs what the lab needs. Vitest runs this once, before any lab test. */
export function setup(): void {
  const obstacle = findObstacle();
  if (obstacle && process.env.CI) throw new Error(`CI may not skip the lab's tests, but ${obstacle}.`);
  if (obstacle) {
    console.warn(`Skipping the tests in test/e2e: ${obstacle}.`);
    return;
  }
  execFileSync(process.execPath, ["build.mjs"], { cwd: CHECKOUT, stdio: "inherit" });
  execFileSync(join(LAB, "install.sh"), { stdio: "inherit" });
}
