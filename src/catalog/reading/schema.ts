import type Database from "better-sqlite3";

export const PASSAGE_KINDS = ["title", "prompt", "message", "tool"] as const;

/** How much of a thread the index holds, in the column `withText`. Each depth includes those before it. */
export const DEPTH = { counts: -1, files: 0, text: 1, tools: 2 } as const;

// A passage's rowid is `thread * THREAD_SPAN + number * KIND_SPAN + kind`, so that ranking threads reads no text and
// needs no join. Number 0 is the title.
export const THREAD_SPAN = 2 ** 24;
export const KIND_SPAN = 4;

// Release 0.1 shares the file, and knows these tables alone. It reads a thread again if its depth is not 0 or 1.
const FIRST_TABLES = `
  CREATE TABLE indexed (
    thread INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE, withText INTEGER NOT NULL, title TEXT,
    stamp TEXT, cursor TEXT, writer TEXT, passages INTEGER NOT NULL DEFAULT 0
  );
  CREATE VIRTUAL TABLE passages USING fts5(text, atMs UNINDEXED, tokenize = 'unicode61 remove_diacritics 2');
  INSERT INTO passages (passages, rank) VALUES ('secure-delete', 1);
  CREATE TRIGGER dropPassages AFTER DELETE ON indexed BEGIN
    DELETE FROM passages WHERE rowid >= old.thread * ${THREAD_SPAN} AND rowid < (old.thread + 1) * ${THREAD_SPAN};
  END;
  CREATE TABLE spends (
    thread INTEGER REFERENCES indexed ON DELETE CASCADE, key TEXT, atMs INTEGER, model TEXT,
    input INTEGER, output INTEGER, cacheRead INTEGER, cacheWrite INTEGER, costUsd REAL, PRIMARY KEY (thread, key)
  ) WITHOUT ROWID;
  CREATE TABLE bills (
    thread INTEGER REFERENCES indexed ON DELETE CASCADE, model TEXT, sinceMs INTEGER, untilMs INTEGER, costUsd REAL,
    PRIMARY KEY (thread, model, sinceMs)
  ) WITHOUT ROWID;
  CREATE TABLE touched (
    thread INTEGER REFERENCES indexed ON DELETE CASCADE, path TEXT, PRIMARY KEY (thread, path)
  ) WITHOUT ROWID;
`;

const LATER_TABLES = `
  CREATE VIRTUAL TABLE toolPassages USING fts5(text, atMs UNINDEXED, tokenize = 'unicode61 remove_diacritics 2');
  INSERT INTO toolPassages (toolPassages, rank) VALUES ('secure-delete', 1);
  CREATE TRIGGER dropToolPassages AFTER DELETE ON indexed WHEN old.withText = ${DEPTH.tools} BEGIN
    DELETE FROM toolPassages WHERE rowid >= old.thread * ${THREAD_SPAN} AND rowid < (old.thread + 1) * ${THREAD_SPAN};
  END;
  CREATE TABLE damagedRecords (
    thread INTEGER REFERENCES indexed ON DELETE CASCADE, place TEXT, UNIQUE (thread, place)
  );
  CREATE TABLE names (thread INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE, name TEXT, insteadOf TEXT);
  CREATE TRIGGER keepName AFTER UPDATE OF title ON threads BEGIN
    UPDATE threads SET title = name FROM names WHERE threads.rowId = new.rowId AND thread = new.rowId AND insteadOf IS new.title;
  END;
`;

/** Adds the tables that hold what threads contain. Their rows go when their thread leaves the catalog. */
export function ensureIndex(db: Database.Database): void {
  const exists = db.prepare("SELECT 1 FROM sqlite_master WHERE name = ?");
  const create = db.transaction(() => {
    if (!exists.get("indexed")) db.exec(FIRST_TABLES);
    if (!exists.get("names")) db.exec(LATER_TABLES);
  });
  if (!exists.get("names")) create.immediate();
}
