import type { Host } from "../../support/lab/index.js";

const DEFAULTS = `HostKey /etc/ssh/lab_host_key
PasswordAuthentication no
KbdInteractiveAuthentication no
LogLevel VERBOSE
PidFile none`;

export interface Server {
  port: number;
  /** How many connections it has taken, how many of them logged in, and how many attempts it refused. */
  logins(): Promise<{ connections: number; accepted: number; refused: number }>;
}

let lastPort = 2200;

/** Starts one more sshd on a host. `settings` win over the defaults. */
export async function startServer(host: Host, settings = ""): Promise<Server> {
  const port = ++lastPort;
  const file = `/etc/ssh/sshd-${port}`;
  const script = `cat >${file}; /usr/sbin/sshd -f ${file} -p ${port} -E ${file}.log
    for _ in {1..3000}; do grep -q listening ${file}.log && exit; sleep 0.01; done; cat ${file}.log; exit 1`;
  const defaults = settings.includes("HostKey ") ? DEFAULTS.replace(/^HostKey.*/, "") : DEFAULTS;
  await host.must(script, { asRoot: true, input: `${settings}\n${defaults}\n` });
  return {
    port,
    async logins() {
      const log = await host.read(`${file}.log`, { asRoot: true });
      return {
        connections: log.match(/^Connection from /gm)?.length ?? 0,
        accepted: log.match(/^Accepted (publickey|password|none) /gm)?.length ?? 0,
        refused: log.match(/^Failed (publickey|password)/gm)?.length ?? 0,
      };
    },
  };
}
