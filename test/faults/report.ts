import type { Round } from "./campaign.js";
import { measure } from "./checker.js";
import { FAULT_KINDS, RELEASED } from "./plan.js";
import type { Performed } from "./session.js";

const OUTCOMES = ["done", "refused", "failed"];

/** A line for the round, and one for each thing that went wrong in it. */
export function summarise({ seed, mix, seconds, operations, faults, crashes, mishaps, violations }: Round): string {
  return [
    `Seed ${seed} (${mix}): ${operations.length} operations and ${faults.length} faults in ${Math.round(seconds)} s.`,
    ...mishaps.map((mishap) => `The lab failed at a fault, ${mishap}`),
    ...crashes.map((output) => `A client crashed:\n${output}`),
    ...violations.map(({ rule, thread, detail }) => `VIOLATION (${rule}) in ${thread}: ${detail}`),
  ].join("\n");
}

/** The figures of all the rounds together. */
export function report(rounds: Round[]): string {
  const operations = rounds.flatMap((round) => round.operations);
  const faults = rounds.flatMap((round) => round.faults);
  const measures = rounds.map(({ evidence }) => measure(evidence));
  const seen = (what: keyof ReturnType<typeof measure>) => measures.reduce((sum, one) => sum + one[what], 0);
  const share = (count: number) => `${count} (${((100 * count) / (seen("acknowledged") || 1)).toFixed(1)}%)`;
  const row = (label: string, ...cells: unknown[]) => label.padEnd(16) + cells.map((c) => `${c}`.padStart(9)).join("");
  const outcomes = (label: string, counts: (performed: Performed) => boolean) => {
    const some = operations.filter(counts);
    return row(
      label,
      ...OUTCOMES.map((wanted) => some.filter(({ outcome }) => outcome === wanted).length),
      some.length,
    );
  };
  const kinds = [...new Set(operations.map(({ operation }) => operation.kind))].sort();
  return [
    `${operations.length} operations and ${faults.length} faults in ${rounds.length} rounds.`,
    "",
    row("operation", ...OUTCOMES, "all"),
    ...kinds.map((kind) => outcomes(kind, ({ operation }) => operation.kind === kind)),
    outcomes("all", () => true),
    outcomes("by the release", ({ client }) => client === RELEASED),
    "",
    ...FAULT_KINDS.map((kind) => row(kind, faults.filter((fault) => fault.kind === kind).length)),
    "",
    `Checked: ${seen("writers")} writers, ${seen("grants")} grants, ${seen("keys")} tagged keys, ${seen("turns")} turns ` +
      `and ${seen("acknowledged")} acknowledged prompts.`,
    `Prompts in doubt: ${share(seen("doubtful"))}, and ${share(seen("stopped"))} that a user's stop cut off. ` +
      `Of these together, ${seen("doubtfulArrived")} had arrived.`,
    `Prompts shown as failed: ${share(seen("failed"))}.`,
    `${rounds.flatMap(({ violations }) => violations).length} violations, ` +
      `${rounds.flatMap(({ crashes }) => crashes).length} crashes of a client.`,
  ].join("\n");
}
