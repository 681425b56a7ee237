import { eventually } from "../support/lab/eventually.js";
import { journal, standIn } from "../support/lab/harnesses/stand-in.js";
import type { Host } from "../support/lab/host.js";
import type { Machine } from "../support/lab/machine.js";
import {
  CLIENT_PROCESS,
  compare,
  type Finding,
  GUEST,
  HELPER_PROCESS,
  median,
  race,
  timeTerminal,
  under,
} from "./measure.js";
import type { Stage } from "./stage.js";

const PICKER = ["python3", "-B", `${GUEST}/picker.py`];
const [HOSTS, RUNS_PER_HOST] = [5, 6];
/** Long enough to hold the full listing that a quiet host asks for every 30 s. */
const QUIET_S = 60;
const ROUND_TRIP_MS = 400;

/** From Enter in the open picker to a running agent's screen. */
export async function picker({ lab }: Stage): Promise<Finding[]> {
  const [client, vm] = await Promise.all([lab.client("picking"), lab.host("picked", { harnesses: [standIn] })]);
  await client.must("mooring host add picked");
  await client.must(["mooring", "new", "claude", "picked", "--name", "timed", "--detach", "-p", "/flood 50000"]);
  await vm.must(["tmux", "new-session", "-d", "-x", "120", "-y", "40", "claude '/flood 50000'"]);
  const attach = async (): Promise<number> => JSON.parse(await client.must([...PICKER, "attach", "timed"])).ms;
  const [near = Number.NaN, baseline] = await race(11, [
    attach,
    () => timeTerminal(client, "tmux", ["ssh", "-t", "picked", "tmux", "attach"]),
  ]);

  // The link is open already, so its round trips are told by the time that a known delay adds.
  await client.spawn(["node", `${GUEST}/delay.mjs`, "2203", "picked", String(ROUND_TRIP_MS)]).waitFor("relaying");
  await client.write(".ssh/config", "Host picked\n  HostName 127.0.0.1\n  Port 2203\n  HostKeyAlias picked\n");
  const [far = Number.NaN] = await race(3, [attach]);
  return [
    compare("from the open picker to an agent's screen", near, baseline, 0.3),
    under("the same, in round trips", (far - near) / ROUND_TRIP_MS, 2, "round trips"),
  ];
}

/** An open picker over 30 runs on 5 hosts: how soon it shows a change, and what it costs while there is none. */
export async function live({ lab }: Stage): Promise<Finding[]> {
  const client = await lab.client("following");
  const hosts: Host[] = [];
  for (let at = 0; at < HOSTS; at++) {
    const vm = await lab.host(`busy${at}`, { harnesses: [standIn] });
    await vm.must(`python3 ${GUEST}/make_store.py 100 16`);
    await client.must(["mooring", "host", "add", vm.name]);
    for (let run = 0; run < RUNS_PER_HOST; run++)
      await client.must(["mooring", "new", "claude", vm.name, "--name", `run${at}-${run}`, "--detach", "-p", "hello"]);
    hosts.push(vm);
  }
  const open = client.spawn([...PICKER, "change"]);
  const lines = (): string[] => open.output().split("\n").slice(0, -1);
  const expectText = async (text: string, cause?: () => Promise<unknown>): Promise<number> => {
    const before = lines().length;
    open.stdin.write(`${text}\n`);
    await eventually(() => lines().length > before);
    await cause?.();
    return Number(await eventually(() => lines()[before + 1] ?? null));
  };
  await expectText(`/${HOSTS * (100 + RUNS_PER_HOST)}`);

  // A change is timed from the stand-in's own note of it, on the monotonic clock that all machines of a lab share.
  const delays: number[] = [];
  for (let count = 0; count < 3 * HOSTS; count++) {
    const vm = hosts[count % HOSTS] as Host;
    const name = `${vm.name}:run${count % HOSTS}-${Math.floor(count / HOSTS)}`;
    const shownS = await expectText(`${count + 1} waiting`, () => client.must(["mooring", "send", name, "/wait ~/go"]));
    delays.push((shownS - ((await journal(vm, "turn")).at(-1)?.time ?? Number.NaN)) * 1000);
  }
  // A stand-in that waits keeps looking for its file.
  await Promise.all(hosts.map((vm) => vm.must("touch go")));
  await eventually(async () => (await client.json(["ls", "--waiting"])).threads.length === 0);

  const share = async (machine: Machine, pattern: string): Promise<number> =>
    JSON.parse(await machine.must([...PICKER, "cpu", pattern, String(QUIET_S)])).percent;
  const [own = Number.NaN, ...theirs] = await Promise.all([
    share(client, `${CLIENT_PROCESS}|${HELPER_PROCESS}|^ssh `),
    ...hosts.map((vm) => share(vm, `${HELPER_PROCESS}|keeper/__main__|^sshd: `)),
  ]);
  open.stdin.end();
  await open.exited;
  return [
    under("a change of state shows in the picker, median", median(delays), 500, "ms"),
    under(`the same, the slowest of ${delays.length}`, Math.max(...delays), 500, "ms"),
    under("the idle picker's share of a core, on the client", own, 1, "%"),
    under("the same, on the busiest host", Math.max(...theirs), 1, "%"),
  ];
}
