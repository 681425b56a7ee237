import * as z from "zod";
import { fieldsOf, type JsonSchema, type Operation, takesBody, toJsonSchema } from "../operations/operation.js";
import { operationList } from "../operations/table.js";

export const failure = z.object({
  error: z.object({ code: z.string(), message: z.string(), hint: z.string().nullable() }),
});

export function openApiDocument(version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, operation] of operationList) {
    paths[operation.path] = { ...paths[operation.path], [operation.method.toLowerCase()]: describe(name, operation) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Mooring board", version },
    security: [{ token: [] }],
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { failure: { description: "The call failed.", ...asJson(toJsonSchema(failure, "output")) } },
    },
    paths,
  };
}

function describe(operationId: string, operation: Operation): object {
  const fields = fieldsOf(operation);
  const inPath = fields.filter(({ name }) => operation.path.includes(`{${name}}`));
  const rest = fields.filter((field) => !inPath.includes(field));
  const body: JsonSchema = {
    type: "object",
    properties: Object.fromEntries(rest.map(({ name, schema }) => [name, schema])),
    required: rest.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
  return {
    operationId,
    summary: operation.summary,
    description: `Needs ${operation.scope} scope.`,
    parameters: [
      ...inPath.map((field) => ({ ...field, in: "path" })),
      ...(takesBody(operation) ? [] : rest.map((field) => ({ ...field, in: "query" }))),
    ],
    ...(takesBody(operation) && { requestBody: asJson(body) }),
    responses: {
      200: { description: "Done.", ...asJson(toJsonSchema(operation.output, "output")) },
      default: { $ref: "#/components/responses/failure" },
    },
  };
}

function asJson(schema: JsonSchema): object {
  return { content: { "application/json": { schema } } };
}
