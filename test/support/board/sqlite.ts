import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

/** Gives names for new SQLite files, which are removed after the test file. */
export function temporaryDatabases(): () => Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "mooring-board-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return async () => join(folder, `${randomUUID()}.db`);
}
