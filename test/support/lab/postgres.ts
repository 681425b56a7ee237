import { eventually } from "./eventually.js";
import type { Lab } from "./lab.js";
import type { Machine } from "./machine.js";
import { installed } from "./packages.js";

export interface Postgres {
  machine: Machine;
  /** For the lab's machines. */
  url: string;
  /** For the test process, which reaches no address of the lab. */
  socketUrl: string;
  /** Ends every connection as a crash would, and comes back. */
  restart(): Promise<void>;
}

const PROGRAMS = "PATH=$(ls -d /usr/lib/postgresql/*/bin | sort -V | tail -1):$PATH";

/** Puts a PgBouncer with transaction pooling in front, and gives its URL. */
export async function startPgBouncer({ machine }: Postgres): Promise<string> {
  const settings = ["listen_addr = *", "auth_type = any", "pool_mode = transaction", "default_pool_size = 2"];
  const files = ["logfile = bouncer.log", "pidfile = bouncer.pid"];
  const database = `postgres = host=/tmp user=${machine.user}`;
  await machine.write("bouncer.ini", ["[databases]", database, "[pgbouncer]", ...settings, ...files, ""].join("\n"));
  await machine.must("/usr/sbin/pgbouncer --daemon bouncer.ini");
  await eventually(() => machine.exists("/tmp/.s.PGSQL.6432"));
  return `postgres://${machine.user}@${machine.name}:6432/postgres`;
}

/** Starts a machine that runs Debian's PostgreSQL. Only a benchmark needs it to wait for its disk. */
export async function startPostgres(lab: Lab, { fsync = false } = {}): Promise<Postgres> {
  await installed("postgres");
  const machine = await lab.client("db");
  const control = (verb: string) => machine.must(`${PROGRAMS}; pg_ctl -D pg -l pg.log -t 120 -m immediate ${verb}`);
  await machine.must(`${PROGRAMS}; initdb -D pg --no-sync --auth trust --encoding UTF8
    echo "host all all samenet trust" >>pg/pg_hba.conf
    printf '%s\\n' "listen_addresses = '*'" "unix_socket_directories = '/tmp'" "fsync = ${fsync}" >>pg/postgresql.conf`);
  await control("start");
  return {
    machine,
    url: `postgres://${machine.user}@${machine.name}/postgres`,
    socketUrl: `postgres://${machine.user}@/postgres?host=/proc/${machine.initPid}/root/tmp`,
    restart: async () => void (await control("restart")),
  };
}
