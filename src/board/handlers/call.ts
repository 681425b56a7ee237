import { MooringError } from "../../core/errors.js";
import type { Settings } from "../../core/settings.js";
import type { Scope } from "../operations/operation.js";
import type { Checked, OperationName, Result } from "../operations/table.js";
import type { Db } from "../storage/tables.js";

export interface Caller {
  person: string;
  scope: Scope;
  /** The only repository that it may see. */
  repository: string | null;
  /** The token's id; null for the embedded board's user. */
  token: number | null;
  /** The run that the token was made for. */
  run: string | null;
}

/** One call in progress. The caller has the scope for it, and may see `repository`. */
export interface Call {
  db: Db;
  caller: Caller;
  /** Null when the call is about all of them. */
  repository: string | null;
  now: number;
  prices: Settings["prices"];
}

export type Handlers<Name extends OperationName> = {
  [One in Name]: (call: Call, input: Checked<One>) => Promise<Result<One>>;
};

export function repositoryOf({ repository }: Call): string {
  if (repository !== null) return repository;
  throw new MooringError(
    "bad_usage",
    "The board needs to know the repository.",
    "Run this in a checkout that has a remote, or name one: --repo github.com/acme/web",
  );
}

export function iso(ms: number): string;
export function iso(ms: number | null): string | null;
export function iso(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}

/** A reported time, which a fast clock cannot put in the future. */
export function moment(call: Call, at: string | undefined): number {
  return at === undefined ? call.now : Math.max(0, Math.min(Date.parse(at), call.now));
}

/** The part of a query that a page needs, and that every table with an `id` has. */
interface Pageable<Row> {
  where(column: "id", comparison: "<", id: number): Pageable<Row>;
  orderBy(column: "id", direction: "desc"): Pageable<Row>;
  limit(rows: number): Pageable<Row>;
  execute(): Promise<Row[]>;
}

export async function newestFirst<Row extends { id: number }>(
  query: Pageable<Row>,
  { before, limit }: { before?: number; limit: number },
): Promise<{ rows: Row[]; next: number | null }> {
  const found = await (before ? query.where("id", "<", before) : query)
    .orderBy("id", "desc")
    .limit(limit + 1)
    .execute();
  const rows = found.slice(0, limit);
  return { rows, next: found.length > limit ? (rows.at(-1)?.id ?? null) : null };
}

/** The filters that were given, for `where((eb) => eb.and(…))`. */
export function given<Values extends object>(values: Values): { [Key in keyof Values]?: NonNullable<Values[Key]> } {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value != null)) as object;
}
