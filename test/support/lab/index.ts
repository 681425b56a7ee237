import { afterAll, beforeAll, describe } from "vitest";
import { Lab } from "./lab.js";
import { findObstacle } from "./obstacle.js";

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
export { installed } from "./packages.js";
export { GUEST_CHECKOUT } from "./paths.js";
export type { LabProcess, Result } from "./process.js";
export { releasedClient, switchTo } from "./release.js";
export type { Terminal } from "./terminal.js";

/** A suite whose tests share one lab. It is skipped where the lab cannot start; setup.ts makes that a failure in CI. */
export function describeLab(title: string, body: (lab: Lab) => void): void {
  const obstacle = findObstacle();
  describe.skipIf(obstacle)(obstacle ? `${title} (${obstacle})` : title, () => {
    const lab = new Lab();
    beforeAll(() => lab.start());
    afterAll(() => lab.stop());
    body(lab);
  });
}
