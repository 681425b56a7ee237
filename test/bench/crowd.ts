import type { Lab } from "../support/lab/lab.js";
import type { Machine } from "../support/lab/machine.js";

const HUNG_PORT = 2222;

/**
 * Gives the client names for many hosts: `alive` of them lead to `hosts` in turn, and `broken` to a machine that is
 * off or to one that accepts a connection and says nothing. The broken ones are spread among the rest.
 */
export async function nameCrowd(
  lab: Lab,
  client: Machine,
  hosts: string[],
  { alive, broken }: { alive: number; broken: number },
): Promise<string[]> {
  const [dead, hung] = await Promise.all([lab.host("dead", { harnesses: [] }), lab.host("hung", { harnesses: [] })]);
  await lab.cut(client, dead);
  await hung.spawn(["socat", "-dd", "-u", `TCP-LISTEN:${HUNG_PORT},fork`, "/dev/null"]).waitFor("listening");
  const entries = Array.from({ length: alive }, (_, n) => [`alive${n}`, `HostName ${hosts[n % hosts.length]}`]);
  for (let n = 0; n < broken; n++) {
    const where = n % 2 ? `HostName hung\n  HostKeyAlias hung\n  Port ${HUNG_PORT}` : "HostName dead";
    entries.splice(Math.floor((n * entries.length) / broken), 0, [`broken${n}`, where]);
  }
  await client.write(".ssh/config", entries.map(([name, where]) => `Host ${name}\n  ${where}\n`).join(""), {
    append: true,
  });
  return entries.map(([name = ""]) => name);
}
