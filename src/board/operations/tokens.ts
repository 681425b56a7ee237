import * as z from "zod";
import type { Operation } from "./operation.js";
import * as record from "./records.js";
import * as value from "./values.js";

const issued = z.object({ token: record.token, secret: z.string().describe("shown this once") });

export const tokenOperations = {
  create_token: {
    summary: "make a bearer token",
    command: "token create",
    method: "POST",
    path: "/v1/tokens",
    scope: "admin",
    notATool: true,
    input: z.strictObject({
      person: value.key().optional().describe("who acts with it (default: you)"),
      scope: z.enum(value.SCOPES).default("write").describe("what it may do"),
      name: value.key().optional().describe("what it is for"),
      repository: value.repository.optional().describe("limit it to this repository"),
    }),
    output: issued,
  },
  list_tokens: {
    summary: "list the tokens in force: an admin sees everyone's",
    command: "token ls",
    method: "GET",
    path: "/v1/tokens",
    scope: "write",
    notATool: true,
    input: z.strictObject({
      client: value.key().optional().describe("only those of runs launched by the client with this id"),
      ...value.page,
    }),
    output: z.object({ tokens: z.array(record.token), next: record.next }),
  },
  revoke_token: {
    summary: "revoke a token, and those of the runs launched with it",
    command: "token revoke <token>",
    method: "DELETE",
    path: "/v1/tokens/{token}",
    scope: "write",
    notATool: true,
    input: z.strictObject({ token: value.id.describe("the token's id") }),
    output: z.object({ token: record.token }),
  },
  create_run_token: {
    summary: "make the token of a run that the caller is launching",
    command: null,
    method: "POST",
    path: "/v1/run-tokens",
    scope: "write",
    notATool: true,
    input: z.strictObject({
      repository: value.repository,
      run: z.strictObject({ id: value.key(), host: value.key(), client: value.key() }),
      readOnly: z.boolean().default(false),
    }),
    output: issued,
  },
  revoke_run_token: {
    summary: "revoke the token that makes this call, if it was made for this run",
    command: null,
    method: "DELETE",
    path: "/v1/run-tokens/{run}",
    scope: "read",
    notATool: true,
    input: z.strictObject({ run: value.key() }),
    output: z.object({ token: record.token }),
  },
} satisfies Record<string, Operation>;
