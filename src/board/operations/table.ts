import type * as z from "zod";
import { MooringError } from "../../core/errors.js";
import { itemOperations } from "./items.js";
import type { Operation } from "./operation.js";
import { sessionOperations } from "./sessions.js";
import { tokenOperations } from "./tokens.js";

/** Everything that the board can do. The command line, REST, the OpenAPI document and MCP are all made from it. */
export const operations = { ...itemOperations, ...sessionOperations, ...tokenOperations };

export type OperationName = keyof typeof operations;
export type Input<Name extends OperationName> = z.input<(typeof operations)[Name]["input"]>;
export type Checked<Name extends OperationName> = z.output<(typeof operations)[Name]["input"]>;
export type Result<Name extends OperationName> = z.output<(typeof operations)[Name]["output"]>;

export const operationList = Object.entries(operations) as [OperationName, Operation][];

/** The board as one caller sees it, whether it is embedded or remote. */
export interface Board {
  call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Result<Name>>;
}

export function checkInput<Name extends OperationName>(name: Name, input: unknown): Checked<Name> {
  const parsed = operations[name].input.safeParse(input, {
    error: (issue) => (issue.input === undefined ? "must be given" : undefined),
  });
  if (parsed.success) return parsed.data as Checked<Name>;
  const faults = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join(".") || "input"}: ${message.slice(0, 200)}`);
  throw new MooringError("bad_usage", `The board cannot take this. ${faults.join("; ")}.`);
}
