import { createRequire } from "node:module";
import type Database from "better-sqlite3";
import { MooringError } from "../core/errors.js";

export type OpenSqlite = (file: string, options?: Database.Options) => Database.Database;

/**
 * Version 13 of better-sqlite3 ships its binaries, but crashes before Node 22. Version 12 has to be compiled as it is
 * installed. Both are optional dependencies, so that whichever suits this Node is enough.
 */
export async function loadSqlite(): Promise<OpenSqlite> {
  const isPrebuilt = Number.parseInt(process.versions.node, 10) >= 22;
  try {
    const Sqlite: typeof Database = isPrebuilt
      ? createRequire(import.meta.url)("better-sqlite3-prebuilt")
      : (await import("better-sqlite3")).default;
    // The native part is loaded at first use.
    new Sqlite(":memory:").close();
    return (file, options) => new Sqlite(file, options);
  } catch (cause) {
    const remedy = isPrebuilt
      ? "Install Mooring again with this Node, and with optional dependencies: npm install -g --include=optional"
      : "Install Mooring again with Node 22 or later, or with install scripts on and a C++ compiler, make and Python.";
    const message = `Mooring's SQLite is not installed for Node ${process.versions.node} on ${process.platform} ${process.arch}.`;
    throw new MooringError("failed", message, remedy, { cause });
  }
}
