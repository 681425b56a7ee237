import { afterAll, afterEach, beforeAll, describe, expect, type TestContext } from "vitest";
import { Lab } from "./lab.js";
import type { System } from "./mac.js";
import { findObstacle } from "./obstacle.js";
import { canInstall } from "./packages.js";

export { eventually } from "./eventually.js";
export { claude } from "./harnesses/claude.js";
export { codex } from "./harnesses/codex.js";
export type { LabHarness } from "./harnesses/harness.js";
export { type JournalEntry, journal, standIn } from "./harnesses/stand-in.js";
export type { Host, HostOptions } from "./host.js";
export { type Lab, startLab } from "./lab.js";
export type { Machine, RunOptions } from "./machine.js";
export { ask } from "./mock/script.js";
export { MOCK_PORT, MOCK_URL } from "./mock/server.js";
export { canInstall, installed } from "./packages.js";
export { GUEST_CHECKOUT } from "./paths.js";
export type { LabProcess, Result } from "./process.js";
export { releasedClient, switchTo } from "./release.js";
export type { Terminal } from "./terminal.js";

/** A suite whose tests share one lab. It is skipped where the lab cannot start; setup.ts makes that a failure in CI. */
export function describeLab(title: string, body: (lab: Lab) => void, system?: System): void {
  const obstacle = findObstacle();
  describe.skipIf(obstacle)(obstacle ? `${title} (${obstacle})` : title, () => {
    const lab = new Lab(system);
    beforeAll(() => lab.start());
    afterAll(() => lab.stop());
    afterEach(async () => expect(await lab.barredCalls()).toEqual([]));
    body(lab);
  });
}

/** Skips the test that calls it, with the reason, if one of these packages cannot be installed. */
export function needs({ skip }: TestContext, ...packages: string[]): void {
  const missing = packages.filter((name) => !canInstall(name));
  if (missing.length > 0) skip(`micromamba is missing, and installs ${missing.join(" and ")}`);
}

/** Runs the suite twice: on Linux hosts, and on hosts that the helper takes for Macs. */
export function describeBothSystems(title: string, body: (lab: Lab) => void): void {
  describeLab(title, body);
  describeLab(`as on a Mac: ${title}`, body, "mac");
}
