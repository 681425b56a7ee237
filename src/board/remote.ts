import { setTimeout as delay } from "node:timers/promises";
import { isErrorCode, MooringError, toMooringError } from "../core/errors.js";
import { oneLine } from "../core/text.js";
import { failure } from "./http/openapi.js";
import { type Operation, takesBody } from "./operations/operation.js";
import { type Board, checkInput, type Input, type OperationName, operations, type Result } from "./operations/table.js";
import { BODY_BYTES } from "./operations/values.js";

/** A board on a server, reached over REST. */
export class RemoteBoard implements Board {
  constructor(
    private readonly url: string,
    private readonly secret: string,
    private readonly options: { timeoutMs?: number; fetch?: typeof fetch } = {},
  ) {}

  async call<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Result<Name>> {
    const operation: Operation = operations[name];
    const { status, body } = await this.send(operation, checkInput(name, input));
    const result = operation.output.safeParse(body);
    if (status === 200 && result.success) return result.data as Result<Name>;
    const error = failure.safeParse(body).data?.error;
    if (!error) {
      const message = `${this.url} answered with status ${status}, and not as a board does.`;
      throw new MooringError("unreachable", message, "Check `url` under [board] in config.toml.");
    }
    const code = isErrorCode(error.code) ? error.code : "failed";
    throw new MooringError(code, oneLine(error.message), error.hint && oneLine(error.hint));
  }

  private async send(operation: Operation, input: object): Promise<{ status: number; body: unknown }> {
    const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
    const path = operation.path.replace(/\{(\w+)\}/g, (_, name: string) => {
      const value = fields.get(name);
      fields.delete(name);
      return String(value);
    });
    const query = takesBody(operation) ? "" : `?${new URLSearchParams([...fields])}`;
    const signal = AbortSignal.timeout(this.options.timeoutMs ?? 60_000);
    try {
      for (;;) {
        const response = await (this.options.fetch ?? fetch)(`${this.url.replace(/\/+$/, "")}${path}${query}`, {
          method: operation.method,
          headers: { authorization: `Bearer ${this.secret}`, "content-type": "application/json" },
          body: takesBody(operation) ? JSON.stringify(Object.fromEntries(fields)) : undefined,
          redirect: "manual",
          signal,
        });
        const body = await readJson(response);
        const waitMs = Number(response.headers.get("retry-after")) * 1000;
        if (response.status !== 429 || !(waitMs > 0 && waitMs <= 5000)) return { status: response.status, body };
        await delay(waitMs, undefined, { signal });
      }
    } catch (error) {
      const reason = signal.aborted ? "no answer in time" : toMooringError((error as Error).cause ?? error).message;
      throw new MooringError(
        "unreachable",
        `The board at ${this.url} cannot be reached: ${reason || "no connection"}.`,
        "Check that `mooring serve` runs there, and `url` under [board] in config.toml.",
        { cause: error },
      );
    }
  }
}

/** Undefined for a body that is not JSON, or is larger than any answer of a board. */
async function readJson(response: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > BODY_BYTES.entries) return undefined;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}
