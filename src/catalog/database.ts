import { closeSync, mkdirSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import type Database from "better-sqlite3";
import { loadSqlite } from "./sqlite.js";

// The catalog is a cache, so a new format is a new file, filled again from the hosts.
const FILE = "catalog.v1.db";

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS hosts (name TEXT PRIMARY KEY, cursor TEXT, refreshedMs INTEGER NOT NULL, inventory TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS threads (
    rowId INTEGER PRIMARY KEY AUTOINCREMENT, host TEXT NOT NULL, store TEXT NOT NULL, id TEXT NOT NULL, harness TEXT NOT NULL,
    stamp TEXT NOT NULL, title TEXT, directory TEXT, branch TEXT, createdMs INTEGER NOT NULL, updatedMs INTEGER NOT NULL,
    kind TEXT NOT NULL, archived INTEGER NOT NULL, empty INTEGER NOT NULL, parent TEXT, sweptMs INTEGER, damage TEXT,
    UNIQUE (host, store, id)
  );
  CREATE INDEX IF NOT EXISTS threadsByTime ON threads (updatedMs);
  CREATE INDEX IF NOT EXISTS threadsBySweep ON threads (host, sweptMs) WHERE sweptMs IS NOT NULL;
  CREATE INDEX IF NOT EXISTS damagedThreads ON threads (host) WHERE damage IS NOT NULL;
  PRAGMA user_version = 1;
`;

/** The catalog's file, made afresh if it is damaged; or a catalog in memory, with a warning, if it cannot be had. */
export async function openDatabase(folder: string | null, warn: (text: string) => void): Promise<Database.Database> {
  const open = await loadSqlite();
  if (folder === null) return prepare(open(":memory:"));
  const path = join(folder, FILE);
  for (let attempt = 1; ; attempt++) {
    let db: Database.Database | undefined;
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      closeSync(openSync(path, "a", 0o600));
      db = open(path, { timeout: 15_000 });
      return prepare(db);
    } catch (error) {
      db?.close();
      if (isDamage(error)) discardDatabase(folder);
      // Switching a new file to WAL fails at once, without waiting, when another command is doing the same.
      const worthRetrying = isDamage(error) || (error as { code?: string }).code === "SQLITE_BUSY";
      if (worthRetrying && attempt < 5) continue;
      warn(`The catalog ${path} cannot be used, so nothing is cached: ${(error as Error).message}`);
      return prepare(open(":memory:"));
    }
  }
}

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test((error as { code?: string }).code ?? "");
}

export function discardDatabase(folder: string): void {
  for (const ending of ["", "-wal", "-shm"]) rmSync(join(folder, FILE + ending), { force: true });
}

function prepare(db: Database.Database): Database.Database {
  if (db.pragma("user_version", { simple: true }) === 0) {
    db.pragma("journal_mode = WAL");
    db.transaction(() => db.exec(SCHEMA)).immediate();
  }
  // The index holds what was said, which must not outlast its thread in a free page.
  db.exec("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
  return db;
}
