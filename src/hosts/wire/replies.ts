import type { ZodType } from "zod";
import { isErrorCode, MooringError } from "../../core/errors.js";
import { Refusal, readHostRemedy } from "../../core/remedies.js";
import { oneLine, plainText } from "../../core/text.js";

const MAX_MESSAGE_LENGTH = 8000;

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** The JSON value in `bytes`, checked against `schema`. `what` names it in the error. */
export function parseReply<T>(bytes: Buffer, schema: ZodType<T>, what: string): T {
  const value = parseJson(bytes);
  const result = value === undefined ? undefined : schema.safeParse(value);
  if (result?.success) return result.data;
  const issue = result?.error.issues[0];
  const why = issue ? `${issue.path.join(".") || "value"}: ${issue.message}` : "not JSON";
  throw new MooringError("failed", `${what} is malformed (${oneLine(why).slice(0, 300)}).`);
}

/** The error that a `failed` frame stands for. A traceback goes to `trace` alone. */
export function parseFailure(bytes: Buffer, host: string, trace: (line: string) => void): MooringError {
  return readFailure(parseJson(bytes), host, trace);
}

/** The same for a failure that is part of a reply. */
export function readFailure(sent: unknown, host: string, trace: (line: string) => void): MooringError {
  const fields: Record<string, unknown> = Object(sent);
  const [code = "", message = "", traceback] = [fields.code, fields.message, fields.trace].map((value) =>
    typeof value === "string" ? plainText(value.slice(0, MAX_MESSAGE_LENGTH)) : undefined,
  );
  if (traceback === undefined && isErrorCode(code))
    return new Refusal(code, message, ...readHostRemedy(fields.remedy, host));
  if (traceback) trace(`${host}: ${traceback.trimEnd()}`);
  return code === "disk_full"
    ? new MooringError(code, `The disk is full on ${host}: ${message}`, `Free some space on ${host}, then try again.`)
    : new MooringError("failed", `The helper on ${host} failed: ${message}`, "Add --verbose to see where.");
}
