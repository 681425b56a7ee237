import type { Campaign } from "./campaign.js";
import { measure } from "./checker.js";
import { FAULT_KINDS } from "./plan.js";

const OUTCOMES = ["done", "refused", "failed"];

export function report({ seed, seconds, operations, faults, crashes, evidence, violations }: Campaign): string {
  const row = (label: string, ...cells: unknown[]) => label.padEnd(16) + cells.map((c) => `${c}`.padStart(9)).join("");
  const outcomes = (label: string, some: typeof operations) =>
    row(label, ...OUTCOMES.map((wanted) => some.filter(({ outcome }) => outcome === wanted).length), some.length);
  const kinds = [...new Set(operations.map(({ operation }) => operation.kind))].sort();
  const seen = measure(evidence);
  return [
    `Seed ${seed}: ${operations.length} operations and ${faults.length} faults in ${Math.round(seconds)} s.`,
    "",
    row("operation", ...OUTCOMES, "all"),
    ...kinds.map((kind) =>
      outcomes(
        kind,
        operations.filter(({ operation }) => operation.kind === kind),
      ),
    ),
    outcomes("all", operations),
    "",
    ...FAULT_KINDS.map((kind) => row(kind, faults.filter((fault) => fault.kind === kind).length)),
    "",
    `Checked: ${seen.writers} writers, ${seen.grants} grants, ${seen.keys} tagged keys, ${seen.turns} turns and ` +
      `${seen.acknowledged} acknowledged prompts.`,
    `Shown as in doubt or failed: ${seen.doubtful} prompts, of which ${seen.doubtfulArrived} had arrived.`,
    ...crashes.map((output) => `A client crashed:\n${output}`),
    ...violations.map(({ rule, thread, detail }) => `VIOLATION (${rule}) in ${thread}: ${detail}`),
    `${violations.length} violations.`,
  ].join("\n");
}
