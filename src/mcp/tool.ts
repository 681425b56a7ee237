import * as z from "zod";
import type { Api } from "../api/api.js";
import type { Allowance } from "./allowance.js";

/** `api` belongs to one call, and is cancelled with it. */
export interface Call {
  api: Api;
  allowance: Allowance;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  /** Strict, so that a field which is not offered is refused, and never passed over in silence. */
  input: Input;
  /** One that changes something is seen through, even if its caller leaves. */
  effect: "reads" | "adds" | "ends";
  run(call: Call, input: z.output<Input>): Promise<object>;
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool as Tool;
}

export const threadField = z
  .string()
  .max(600)
  .describe("a thread's ref, as the other tools give it, or its id or name");
export const hostField = z.string().max(255).describe("one of the person's hosts; local is this machine");
