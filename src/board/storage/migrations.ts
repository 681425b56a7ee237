import { type ColumnDefinitionBuilder, type CreateTableBuilder, sql } from "kysely";
import { MooringError } from "../../core/errors.js";
import type { Db } from "./tables.js";

export type Engine = "sqlite" | "postgres";

/** Version N is the first N of these. One that has been released is never edited. */
const MIGRATIONS: ((db: Db, engine: Engine) => Promise<void>)[] = [createTables];

/** Brings the tables up to date. The caller holds a write transaction, so that two servers may start at once. */
export async function migrate(db: Db, engine: Engine): Promise<void> {
  await db.schema.createTable("migrations").ifNotExists().addColumn("version", "integer", primary).execute();
  const applied = (await db.selectFrom("migrations").select("version").execute()).length;
  if (applied > MIGRATIONS.length) {
    throw new MooringError(
      "unsupported",
      `The board's database has version ${applied}, and this Mooring knows only up to ${MIGRATIONS.length}.`,
      "Upgrade Mooring on this machine.",
    );
  }
  for (const [index, step] of MIGRATIONS.entries()) {
    if (index < applied) continue;
    await step(db, engine);
    await db
      .insertInto("migrations")
      .values({ version: index + 1 })
      .execute();
  }
}

function primary(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder {
  return column.primaryKey();
}

async function createTables(db: Db, engine: Engine): Promise<void> {
  /** Each list is column names; one that ends in `?` may be null. */
  const table = (name: string, columns: { serial?: true; text: string; numbers: string }) => {
    let builder: CreateTableBuilder<string, string> = db.schema.createTable(name);
    if (columns.serial) builder = builder.addColumn("id", engine === "sqlite" ? "integer" : "bigserial", primary);
    for (const [type, names] of [["text", columns.text] as const, ["bigint", columns.numbers] as const]) {
      for (const [, column = "", nullable] of names.matchAll(/(\w+)(\??)/g)) {
        builder = builder.addColumn(column, type, (definition) => (nullable ? definition : definition.notNull()));
      }
    }
    return builder;
  };
  const index = (name: string, ...columns: string[]) =>
    db.schema
      .createIndex([name, ...columns].join("_"))
      .on(name)
      .columns(columns);

  const steps = [
    table("sessions", {
      serial: true,
      text: `repository harness harness_id person lineage usage host? run? title? branch? head? item? pull_request?
             result? ended_by?`,
      numbers: "entries acknowledged started_at last_seen_at ended_at?",
    }),
    index("sessions", "repository", "harness", "harness_id").unique(),
    index("sessions", "repository", "last_seen_at"),
    index("sessions", "repository", "item"),
    table("entries", { text: "kind text key? name?", numbers: "session sequence at" }),
    index("entries", "session", "sequence").unique(),
    index("entries", "session", "key").unique(),
    table("touches", { text: "kind value", numbers: "session" }),
    index("touches", "session", "kind", "value").unique(),
    index("touches", "kind", "value"),
    table("events", {
      serial: true,
      text: "repository kind person? item? path? note?",
      numbers: "at session? other_session?",
    }),
    index("events", "session", "other_session", "path").unique(),
    index("events", "other_session").where(sql.ref("other_session"), "is not", null),
    index("events", "repository", "id"),
    index("events", "repository", "item"),
    table("items", {
      serial: true,
      text: "repository key blocked_by opened_by title? definition_of_done?",
      numbers: "opened_at closed_at?",
    }),
    index("items", "key", "repository").unique(),
    table("claims", {
      serial: true,
      text: "repository item person agent? note? ending? hand_off_note?",
      numbers: "length_ms claimed_at expires_at session? ended_at? taken_by?",
    }),
    index("claims", "repository", "item"),
    index("claims", "session"),
    table("tokens", {
      serial: true,
      text: "hash person scope name? repository? run? run_host? run_client?",
      numbers: "created_at issued_by? revoked_at?",
    }),
    index("tokens", "hash").unique(),
  ];
  for (const step of steps) await step.execute();
}
