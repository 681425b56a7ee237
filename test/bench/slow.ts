import { eventually } from "../support/lab/eventually.js";
import { GUEST_CHECKOUT } from "../support/lab/paths.js";
import { compare, type Finding, race, timeTerminal } from "./measure.js";
import type { Stage } from "./stage.js";

const CHATTER = `${GUEST_CHECKOUT}/test/support/lab/guest/chatter.py`;
const MAX_BEHIND_MS = 3000;

/** Attaching over 1 Mbit/s, to a program that has printed 3 MB, under Mooring and under tmux. */
export async function slow({ lab }: Stage): Promise<Finding[]> {
  const [client, host] = [await lab.client("tethered"), await lab.host("remote", { harnesses: [] })];
  await client.write(
    ".config/mooring/config.toml",
    `[harnesses.chatter]\nprogram = "python3"\nopen = ["${CHATTER}", "{id}"]\n`,
  );
  const { thread } = await client.json(["new", "chatter", "--host", "remote", "--detach"]);
  await host.must(["tmux", "new-session", "-d", "-x", "120", "-y", "40", "python3", CHATTER]);
  await eventually(async () => (await client.must(["mooring", "peek", thread.ref])).includes("CURRENT"));
  await eventually(async () => (await host.must("tmux capture-pane -p")).includes("CURRENT"));
  await host.must(["tmux", "bind-key", "-n", "C-\\", "detach-client"]);
  await lab.throttle([client, host], 1000);
  const commands = [
    ["mooring", "resume", thread.ref],
    ["ssh", "-t", "remote", "tmux", "attach"],
  ];
  const measure = async (rounds: number, mode: "current" | "behind") =>
    (await race(
      rounds,
      commands.map((argv) => () => timeTerminal(client, mode, argv)),
    )) as [number, number];
  const reattach = compare("reattach at 1 Mbit/s", ...(await measure(9, "current")), 2);
  const [ours, baseline] = await measure(5, "behind");
  const flood = compare("behind after a flood of 3 MB, at 1 Mbit/s", ours, baseline);
  return [reattach, { ...flood, target: `${MAX_BEHIND_MS} ms`, met: ours <= MAX_BEHIND_MS }];
}
