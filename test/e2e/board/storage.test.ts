import pg from "pg";
import { beforeAll, describe, expect, test } from "vitest";
import { describeOperations } from "../../support/board/operations.js";
import { makeToken, report, serve } from "../../support/board/served.js";
import { describeLab, eventually, type Machine } from "../../support/lab/index.js";
import { type Postgres, startPgBouncer, startPostgres } from "../../support/lab/postgres.js";

describeLab("the board's storage", (lab) => {
  let postgres: Postgres;
  let server: Machine;
  let schemas = 0;

  /** A query for a URL that leads to an empty schema, which is far quicker to make than a database. */
  async function newSchema(): Promise<string> {
    const client = new pg.Client(postgres.socketUrl);
    await client.connect();
    await client.query(`create schema s${++schemas}`).finally(() => client.end());
    return `options=${encodeURIComponent(`-c search_path=s${schemas}`)}`;
  }

  async function newDatabase(engine: string): Promise<string> {
    if (engine === "SQLite") return "shared.db";
    return engine === "PostgreSQL" ? `${postgres.url}?${await newSchema()}` : startPgBouncer(postgres);
  }

  beforeAll(async () => {
    [postgres, server] = await Promise.all([startPostgres(lab), lab.client("server")]);
  });

  describe("PostgreSQL", () => describeOperations(async () => `${postgres.socketUrl}&${await newSchema()}`));

  describe.each(["SQLite", "PostgreSQL", "PostgreSQL behind PgBouncer"])(
    "two servers on one new %s database",
    (engine) => {
      test("record a retried entry once, and lose nothing that they acknowledged before being killed", async () => {
        const database = await newDatabase(engine);
        const args = ["--database", database, "--no-sync", "--rate-limit", "1000000"];
        const servers = await Promise.all([serve(server, args), serve(server, args)]);
        const token = await makeToken(server, ["--database", database]);
        const urls = servers.map(({ url }) => url);
        const plan = { urls, token, sessions: 10, entriesPerCall: 3 };

        const twice = await report(server, { ...plan, name: "twice", calls: 5 }).result;
        expect(twice).toMatchObject({ acknowledged: 150, recorded: 150, failures: [] });

        const endless = report(server, { ...plan, name: "killed", calls: 1e6 });
        await endless.process.waitFor("under way");
        for (const { process } of servers) process.signal("SIGKILL");
        const { acknowledged, keys } = await endless.result;
        expect(acknowledged).toBeGreaterThan(0);

        const again = await serve(server, args);
        const stored = await report(server, { ...plan, urls: [again.url], name: "killed", calls: 0, verify: true })
          .result;
        expect(stored.stored).toEqual(expect.arrayContaining(keys));
        expect(new Set(stored.stored).size).toBe(stored.stored.length);
        again.process.signal("SIGTERM");
        expect((await again.process.exited).status).toBe(0);
      });
    },
  );

  test("a server outlives a crash of PostgreSQL", async () => {
    const args = ["--database", `${postgres.url}?${await newSchema()}`];
    const { url, process } = await serve(server, [...args, "--no-sync"]);
    const env = { MOORING_BOARD_URL: url, MOORING_BOARD_TOKEN: await makeToken(server, args) };
    await server.must(["mooring", "board", "claim", "acme/web#1"], { env });
    await postgres.restart();
    await eventually(async () => expect((await server.json(["board", "claims"], { env })).claims).toHaveLength(1));
    process.signal("SIGTERM");
  });

  test("a password comes from ~/.pgpass with no warning, and a missing one fails at once", async () => {
    await postgres.machine.must(`sed -i '1i host all guarded samenet scram-sha-256' pg/pg_hba.conf
      psql -h /tmp postgres -c "create role guarded superuser login password 'dummy'" \\
        -c "alter system set authentication_timeout = 600"`);
    await postgres.restart();
    const args = ["board", "claims", "--json", "--database", `postgres://guarded@db/postgres?${await newSchema()}`];
    const refused = await server.run(["timeout", "60", "mooring", ...args]);
    expect([refused.status, refused.stdout]).toEqual([5, expect.stringContaining("wants a password")]);

    await server.write(".pgpass", "db:5432:postgres:guarded:dummy\n", { mode: 0o600 });
    expect(await server.mooring(args)).toMatchObject({ status: 0, stderr: "" });
  });

  test("a database that cannot be reached is named without its password", async () => {
    const { status, stderr } = await server.mooring([
      "board",
      "claims",
      "--database",
      "postgres://owner:hunter2@db:1/x",
    ]);
    expect([status, stderr]).toEqual([5, expect.stringContaining("ECONNREFUSED")]);
    expect(stderr).not.toContain("hunter2");
  });
});
