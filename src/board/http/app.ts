import type { HttpBindings } from "@hono/node-server";

import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { type ErrorCode, MooringError } from "../../core/errors.js";
import { fieldsOf, fromText, takesBody } from "../operations/operation.js";
import { type Board, operationList } from "../operations/table.js";
import { BODY_BYTES } from "../operations/values.js";
import type { BoardService } from "../service.js";
import { answerMcp } from "./mcp.js";
import { openApiDocument } from "./openapi.js";
import { RateLimit } from "./rate-limit.js";

export interface AppOptions {
  version: string;
  /** The origins of the web pages that may call the board. */
  origins: string[];
  requestsPerMinute: number;
  /** Receives the failures that a caller is told nothing about. */
  log(error: unknown): void;
}

type Env = { Bindings: HttpBindings; Variables: { board: Board; mayWrite: boolean; run: string | null } };

const STATUSES: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  bad_usage: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  ambiguous: 409,
  refused: 409,
  too_large: 413,
  rate_limited: 429,
};

export function createApp(service: BoardService, options: AppOptions): Hono<Env> {
  const app = new Hono<Env>();
  const conceal = (error: unknown): MooringError => {
    if (error instanceof MooringError) return error;
    options.log(error);
    return new MooringError("failed", "The board failed. Its server's log says why.");
  };
  app.onError((thrown, context) => {
    const { code, message, hint } = conceal(thrown);
    return context.json({ error: { code, message, hint } }, STATUSES[code] ?? 500);
  });
  app.notFound(({ req }) => {
    throw new MooringError("not_found", `The board has no ${req.method} ${req.path}.`, "See /v1/openapi.json.");
  });

  app.use(async ({ req }, next) => {
    const origin = req.header("origin");
    if (origin === undefined || options.origins.includes(origin)) return next();
    throw new MooringError("forbidden", "This origin may not call the board.", "mooring serve --allow-origin ORIGIN");
  });
  if (options.origins.length > 0) app.use(cors({ origin: options.origins, exposeHeaders: ["mcp-session-id"] }));
  app.use(admit(service, new RateLimit(options.requestsPerMinute), conceal));

  app.get("/v1/openapi.json", (context) => context.json(openApiDocument(options.version)));
  for (const [name, operation] of operationList) {
    const fields = new Map(fieldsOf(operation).map((field) => [field.name, field]));
    const route = operation.path.replace(/\{(\w+)\}/g, ":$1");
    app.on(operation.method, route, limitBody(name === "add_entries"), async (context) => {
      const { req } = context;
      const texts = Object.entries<string>({ ...req.query(), ...req.param() });
      const named = Object.fromEntries(texts.map(([key, text]) => [key, fromText(fields.get(key), text)]));
      const body = takesBody(operation) ? await readObject(context) : {};
      return context.json(await context.var.board.call(name, { ...body, ...named }));
    });
  }
  app.post("/mcp", limitBody(true), async (context) =>
    answerMcp(context.req.raw, await readObject(context), context.var, options.version),
  );
  app.all("/mcp", (context) => context.body(null, 405, { allow: "POST" }));
  return app;
}

function admit(
  service: BoardService,
  rate: RateLimit,
  conceal: (error: unknown) => MooringError,
): MiddlewareHandler<Env> {
  return async (context, next) => {
    const secret = /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1];
    const caller = secret ? await service.authenticate(secret) : undefined;
    const waitMs = rate.take(caller ? `token ${caller.token}` : `address ${context.env.incoming.socket.remoteAddress}`);
    if (waitMs > 0) {
      context.header("retry-after", String(Math.ceil(waitMs / 1000)));
      throw new MooringError("rate_limited", "Too many requests to the board.", "Wait, or send more in each call.");
    }
    if (!caller) {
      context.header("www-authenticate", "Bearer");
      const message = secret ? "The board's token is unknown or revoked." : "The board needs a bearer token.";
      throw new MooringError("unauthorized", message, "Its admin can make one: mooring board token create");
    }
    const board = service.as(caller);
    context.set("mayWrite", caller.scope !== "read");
    context.set("run", caller.run);
    context.set("board", {
      call: (name, input) => board.call(name, input).catch((error) => Promise.reject(conceal(error))),
    });
    await next();
  };
}

function limitBody(holdsEntries: boolean): MiddlewareHandler<Env> {
  return (context, next) => {
    const maxSize = holdsEntries && context.var.mayWrite ? BODY_BYTES.entries : BODY_BYTES.other;
    const onError = (): never => {
      // The rest of the body stays unread, so the connection cannot carry another request.
      context.header("connection", "close");
      throw new MooringError(
        "too_large",
        `The request's body is over ${maxSize >> 20} MiB.`,
        "Send less in each call.",
      );
    };
    return bodyLimit({ maxSize, onError })(context, next);
  };
}

async function readObject({ req }: Context<Env>): Promise<object> {
  let body: unknown;
  try {
    body = JSON.parse((await req.text()) || "{}");
  } catch {}
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body;
  throw new MooringError("bad_usage", "The request's body must be one JSON object.");
}
