import { type Dialect, PostgresDialect } from "kysely";
import type { Client, ClientConfig } from "pg";

export async function openPostgres(connectionString: string, waitMs: number): Promise<Dialect> {
  const { default: pg } = await import("pg");

  class BoardClient extends pg.Client {
    constructor(config?: string | ClientConfig) {
      super(config);
      // pg would read ~/.pgpass itself, but with a deprecation warning.
      if (!this.password) Object.assign(this, { password: () => savedPassword(this) });
      // pg leaves the socket open when it gives up a login, which keeps the process until the server's own time limit.
      this.connection.on("error", () => this.connection.stream.destroy());
    }
  }

  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    Client: BoardClient,
    connectionString,
    types,
    connectionTimeoutMillis: waitMs,
  });
  // A lost connection fails its query and is replaced. With no listener it would also end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return new PostgresDialect({ pool });
}

async function savedPassword(client: Client): Promise<string> {
  const { default: pgpass } = await import("pgpass");
  const password = await new Promise<string | undefined>((resolve) => pgpass(client, resolve));
  if (password) return password;
  throw new Error("it wants a password, and neither PGPASSWORD nor ~/.pgpass (mode 0600) has one");
}
