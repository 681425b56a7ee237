import { eventually, GUEST_CHECKOUT, type Machine } from "../../support/lab/index.js";

export const SECRET = "topic-7f3a9c";
export const NOTIFIER = /notices\/__main__\.py/;

export function setAddress(client: Machine, url: string): Promise<void> {
  return client.write(".config/mooring/config.toml", `[hosts.vm1]\n[notify]\nurl = "${url}"\n`);
}

export async function startReceiver(machine: Machine) {
  const server = machine.spawn(["node", `${GUEST_CHECKOUT}/test/support/lab/guest/receiver.mjs`]);
  await server.waitFor("listening");
  const requests = () =>
    server
      .output()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .map((request) => ({ ...request, notice: JSON.parse(request.body || "{}") }));
  const about = (thread: string) => requests().flatMap(({ notice }) => (notice.thread === thread ? notice : []));
  const next = (thread: string, event: string) =>
    eventually(() => about(thread).find((notice) => notice.event === event) ?? null);
  return { requests, about, next };
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

/** The files in the home, and the arguments and environments of processes, that hold the secret. */
export async function findSecret(host: Machine): Promise<string> {
  const search = `grep -rlsaF -D skip -f /dev/stdin ${host.home} /tmp /proc/[0-9]*/cmdline /proc/[0-9]*/environ`;
  return (await host.sh(search, { asRoot: true, input: SECRET })).stdout;
}
