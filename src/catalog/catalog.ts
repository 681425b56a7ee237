import type Database from "better-sqlite3";
import type { Change, Inventory, Progress } from "../protocol/threads.js";
import type { Listed, Marks } from "../protocol/values.js";

/** A host's last answer, without its threads. */
export interface KnownHost extends Omit<Inventory, "warnings"> {
  name: string;
  cursor: string | null;
  refreshedMs: number;
}

/** A thread's row. Its `rowId` lasts as long as the thread does. */
export interface Row extends Omit<Listed, "archived" | "empty"> {
  rowId: number;
  host: string;
  harness: string;
  archived: number;
  empty: number;
}

const FIELDS = [
  "harness",
  "stamp",
  "title",
  "directory",
  "branch",
  "createdMs",
  "updatedMs",
  "kind",
  "archived",
  "empty",
  "parent",
  "sweptMs",
  "damage",
];

/** The last known threads of every host. */
export class Catalog {
  constructor(readonly db: Database.Database) {}

  host(name: string): KnownHost | undefined {
    type Stored = { cursor: string | null; refreshedMs: number; inventory: string };
    const stored = this.db.prepare<[string], Stored>("SELECT * FROM hosts WHERE name = ?").get(name);
    return stored && { ...JSON.parse(stored.inventory), name, cursor: stored.cursor, refreshedMs: stored.refreshedMs };
  }

  /** Takes in a host's answer to a request that named `askedCursor`. */
  apply(host: string, askedCursor: string | null, answer: Inventory & Progress, changes: Change[]): void {
    const { cursor, complete, warnings: _, ...inventory } = answer;
    const apply = this.db.transaction(() => {
      const current = this.host(host)?.cursor ?? null;
      if (complete || current !== cursor) this.write(host, answer, changes);
      // Another command has refreshed meanwhile, so the rows may be a mix: ask for all of them next time.
      const isSound = complete || current === askedCursor || current === cursor;
      this.db
        .prepare("INSERT OR REPLACE INTO hosts VALUES (?, ?, ?, ?)")
        .run(host, isSound ? cursor : null, Date.now(), JSON.stringify(inventory));
    });
    apply.immediate();
  }

  /** Drops a thread that this client has just deleted or moved away. */
  forgetThread(host: string, store: string, id: string): void {
    const forget = this.db.transaction(() => {
      this.db
        .prepare("DELETE FROM threads WHERE host = ? AND store = ? AND (id = ? OR parent = ?)")
        .run(host, store, id, id);
      const known = this.host(host);
      if (!known) return;
      const live = known.live.filter((one) => one.store !== store || one.id !== id);
      // If the thread comes back unchanged, the host has no change to tell of.
      const update =
        "UPDATE hosts SET cursor = NULL, inventory = json_set(inventory, '$.live', json(?)) WHERE name = ?";
      this.db.prepare(update).run(JSON.stringify(live), host);
    });
    forget.immediate();
  }

  /** Takes in marks that this client has just changed. */
  noteMarks(host: string, storeKey: string, id: string, marks: Marks): void {
    const note = this.db.transaction(() => {
      const others = this.host(host)?.marked?.filter((one) => one.storeKey !== storeKey || one.id !== id) ?? [];
      const update = "UPDATE hosts SET inventory = json_set(inventory, '$.marked', json(?)) WHERE name = ?";
      this.db.prepare(update).run(JSON.stringify([...others, { storeKey, id, marks }]), host);
    });
    note.immediate();
  }

  forgetHost(host: string): void {
    const forget = this.db.transaction(() => {
      this.db.prepare("DELETE FROM hosts WHERE name = ?").run(host);
      this.db.prepare("DELETE FROM threads WHERE host = ?").run(host);
    });
    forget.immediate();
  }

  /** Whether the host was last seen with a thread that has `part` as its name, or as the start or end of its id. */
  knows(host: string, part: string): boolean {
    if (this.host(host)?.marked?.some(({ marks }) => marks.name === part)) return true;
    const sql = "SELECT 1 FROM threads WHERE host = @host AND (substr(id, 1, @n) = @part OR substr(id, -@n) = @part)";
    return this.db.prepare(sql).get({ host, part, n: part.length }) !== undefined;
  }

  private write(host: string, answer: Inventory & Progress, changes: Change[]): void {
    const harnesses = new Map(answer.stores.map(({ key, harness }) => [key, harness]));
    const remove = this.db.prepare("DELETE FROM threads WHERE host = ? AND store = ? AND id = ?");
    const upsert = this.db.prepare(
      `INSERT INTO threads (host, store, id, ${FIELDS}) VALUES (?, ?, ?, ${FIELDS.map(() => "?")})
       ON CONFLICT DO UPDATE SET ${FIELDS.map((field) => `${field} = excluded.${field}`)}`,
    );
    if (answer.complete) {
      const known = this.db.prepare<[string], [string, string]>("SELECT store, id FROM threads WHERE host = ?").raw();
      const before = known.all(host);
      const present = new Set(before.length > 0 ? changes.map(({ store, id }) => `${store} ${id}`) : []);
      for (const [store, id] of before) if (!present.has(`${store} ${id}`)) remove.run(host, store, id);
    }
    for (const one of changes) {
      const harness = harnesses.get(one.store);
      if ("gone" in one || !harness) {
        remove.run(host, one.store, one.id);
        continue;
      }
      const where = [one.title, one.directory, one.branch, one.createdMs, one.updatedMs];
      const what = [one.kind, Number(one.archived), Number(one.empty), one.parent, one.sweptMs, one.damage];
      upsert.run(host, one.store, one.id, harness, one.stamp, where, what);
    }
  }
}
