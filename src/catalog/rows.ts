import type Database from "better-sqlite3";

/** Like the statement's own `iterate`, but quicker: the driver makes arrays far faster than objects. */
export function* iterateRows<Row>(statement: Database.Statement, parameters: object): Generator<Row> {
  const names = statement.columns().map(({ name }) => name);
  for (const values of statement.raw().iterate(parameters) as Iterable<unknown[]>) {
    const row: Record<string, unknown> = {};
    for (let at = 0; at < names.length; at++) row[names[at] as string] = values[at];
    yield row as Row;
  }
}
