import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { type Dialect, Kysely, SqliteDialect, sql } from "kysely";
import { loadSqlite } from "../../catalog/sqlite.js";
import { MooringError, toMooringError } from "../../core/errors.js";
import { type Engine, migrate } from "./migrations.js";
import { openPostgres } from "./postgres.js";
import type { Db, Tables } from "./tables.js";

const WAIT_MS = 10_000;
/** Below the 64 subtransactions past which PostgreSQL slows down. */
const WRITES_PER_COMMIT = 50;

interface Write {
  work(db: Db): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export class Storage {
  private readonly queues = new Map<string, Write[]>();

  private constructor(
    readonly db: Db,
    private readonly engine: Engine,
    private readonly location: string,
  ) {}

  /** Opens a PostgreSQL URL or a SQLite file, and brings its tables up to date. */
  static async open(location: string): Promise<Storage> {
    const engine = /^postgres(ql)?:\/\//.test(location) ? "postgres" : "sqlite";
    if (engine === "sqlite" && /^\w+:\/\//.test(location)) {
      throw new MooringError("bad_config", "The board's database must be a postgres:// URL or the path of a file.");
    }
    let storage: Storage | undefined;
    try {
      const dialect = await (engine === "postgres" ? openPostgres(location, 3 * WAIT_MS) : openSqlite(location));
      storage = new Storage(new Kysely<Tables>({ dialect }), engine, location);
      await storage.write("", (db) => migrate(db, engine));
      return storage;
    } catch (error) {
      await storage?.close();
      if (error instanceof MooringError) throw error;
      if (isDamage(error)) throw damaged(location, error);
      // A URL may hold a password.
      const [code, name] = engine === "postgres" ? ["unreachable" as const, "in PostgreSQL"] : [undefined, location];
      const cause = toMooringError(error);
      throw new MooringError(
        code ?? cause.code,
        `The board's database ${name} cannot be opened: ${cause.message || "no connection"}.`,
        "Check `database` under [board] in config.toml.",
        { cause: error },
      );
    }
  }

  /** What to throw for a failed query. Damage deep in a file shows only when that page is read. */
  explain(error: unknown): unknown {
    return isDamage(error) ? damaged(this.location, error) : error;
  }

  /**
   * Does all of `work` or none, and resolves once it is on disk. Writes to one repository take turns, across servers
   * too: that is what keeps sequence numbers gapless, finds every overlap, and commits events in the order of their ids.
   */
  write<T>(repository: string, work: (db: Db) => Promise<T>): Promise<T> {
    const lock = this.engine === "sqlite" ? "" : repository;
    return new Promise<T>((resolve, reject) => {
      const queue = this.queues.get(lock) ?? [];
      queue.push({ work, resolve: resolve as Write["resolve"], reject });
      if (this.queues.has(lock)) return;
      this.queues.set(lock, queue);
      void this.drain(lock, queue);
    });
  }

  /** The writes that wait together share one commit, since waiting for the disk costs more than any of them. */
  private async drain(lock: string, queue: Write[]): Promise<void> {
    for (await nextTurn(); queue.length > 0; await nextTurn()) {
      const writes = queue.splice(0, WRITES_PER_COMMIT);
      try {
        for (const answer of await this.commit(lock, writes)) answer();
      } catch (error) {
        for (const { reject } of writes) reject(error);
      }
    }
    this.queues.delete(lock);
  }

  /** Gives, for each write, what tells its caller how it went. */
  private commit(lock: string, writes: Write[]): Promise<(() => void)[]> {
    return this.db.connection().execute(async (db) => {
      const run = (statement: string) => sql.raw(statement).execute(db);
      await run(BEGIN[this.engine]);
      try {
        if (this.engine === "postgres") {
          await sql`select pg_advisory_xact_lock(hashtext(${`mooring board ${lock}`}))`.execute(db);
        }
        const outcomes: (() => void)[] = [];
        for (const { work, resolve, reject } of writes) {
          await run("savepoint one");
          try {
            const result = await work(db);
            outcomes.push(() => resolve(result));
          } catch (error) {
            // A failure that has ended the whole transaction, as a full disk can, is every write's.
            await run("rollback to savepoint one").catch(() => Promise.reject(error));
            outcomes.push(() => reject(error));
          }
          await run("release savepoint one");
        }
        await run("commit");
        return outcomes;
      } catch (error) {
        await run("rollback").catch(() => {});
        throw error;
      }
    });
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}

function isDamage(error: unknown): error is Error {
  return error instanceof Error && "code" in error && /^SQLITE_(CORRUPT|NOTADB)/.test(String(error.code));
}

function damaged(file: string, cause: Error): MooringError {
  return new MooringError(
    "store_unreadable",
    `The board's database ${file} is damaged: ${cause.message}.`,
    "Put a backup in its place, or move it away with its -wal and -shm files to start an empty board.",
    { cause },
  );
}

const BEGIN = {
  sqlite: "begin immediate",
  // A server that hangs in a transaction must not hold a repository's lock against the others. The limit is set for each
  // transaction, since a pooler such as PgBouncer refuses it as a parameter of the connection.
  postgres: `begin isolation level read committed; set local idle_in_transaction_session_timeout = ${3 * WAIT_MS}`,
};

async function openSqlite(file: string): Promise<Dialect> {
  const open = await loadSqlite();
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  const database = open(file, { timeout: WAIT_MS });
  // SQLite does not wait when two processes switch a new file to WAL at once.
  for (const deadline = Date.now() + WAIT_MS; ; await delay(20)) {
    try {
      database.pragma("journal_mode = WAL");
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "SQLITE_BUSY" && Date.now() <= deadline) continue;
      database.close();
      throw error;
    }
  }
  database.pragma("synchronous = FULL");
  return new SqliteDialect({ database });
}
