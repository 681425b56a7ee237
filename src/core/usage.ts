import type { Tokens } from "./prices.js";

export const GROUPINGS = ["day", "host", "harness", "model", "project"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Usage extends Tokens {
  requests: number;
  /** The sum of the costs that are known; null if none is. */
  costUsd: number | null;
  /** Some request has neither a recorded cost nor a price. */
  partial: boolean;
}

export type UsageRow = Partial<Record<Grouping, string | null>> & Usage;
