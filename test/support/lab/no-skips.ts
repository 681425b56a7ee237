import type { Reporter, TestModule } from "vitest/node";

/** Fails a run in which a lab test was skipped, so that a green CI means that all of them ran. */
export default class NoSkips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    for (const module of modules.filter(({ project }) => project.name === "lab")) {
      for (const test of module.children.allTests("skipped")) {
        console.error(`Skipped, which CI does not allow: ${test.fullName}`);
        process.exitCode = 1;
      }
    }
  }
}
