import * as z from "zod";
import type { SCOPES } from "./values.js";

export type Scope = (typeof SCOPES)[number];

export interface Operation {
  summary: string;
  /** The words after `mooring board`; `<field>` and `[field]` are arguments. Every other field is an option. */
  command: string | null;
  method: "GET" | "POST" | "PATCH" | "DELETE";
  /** `{field}` is read from the path; the rest from the query of a GET or DELETE, and otherwise from the body. */
  path: string;
  scope: Scope;
  /** It concerns one item, whose key may stand in for the repository. */
  aboutItem?: true;
  /** It ends or replaces something, and does not only add. */
  overwrites?: true;
  /** It is not offered over MCP. */
  notATool?: true;
  input: z.ZodObject;
  output: z.ZodObject;
}

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface Field {
  name: string;
  required: boolean;
  schema: JsonSchema;
}

export function toJsonSchema(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io,
    // A time's format says all that its long pattern does, and an agent pays for every character.
    override: ({ jsonSchema }) => {
      if (jsonSchema.format === "date-time") delete jsonSchema.pattern;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (io === "output") delete jsonSchema.additionalProperties;
    },
  });
  return rest;
}

export function fieldsOf(operation: Operation): Field[] {
  const { properties = {}, required = [] } = toJsonSchema(operation.input, "input");
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    required: required.includes(name),
    schema: schema as JsonSchema,
  }));
}

/** A field's value from a query or a command line. Text that does not fit is left for the schema to refuse. */
export function fromText(field: Field | undefined, text: string): unknown {
  if (field?.schema.type === "integer" && /^-?\d+$/.test(text)) return Number(text);
  if (field?.schema.type === "boolean" && /^(true|false)$/.test(text)) return text === "true";
  return text;
}

export function takesBody({ method }: Operation): boolean {
  return method === "POST" || method === "PATCH";
}
