// Usage: tsx test/formats/record.ts VERSION
// Uses every feature that stores something, and saves what the machines then hold.
import { mkdirSync, writeFileSync } from "node:fs";
import { startLab } from "../support/lab/lab.js";
import { setup } from "../support/lab/setup.js";
import { SNAPSHOT, startMachines } from "./machines.js";

const SETTINGS = `version = 1
[hosts.vm2]
harness = "claude"
index = false
[harnesses.mine]
program = "mine"
open = ["--thread", "{id}"]
[sandbox]
memory = "1g"
[prices."stand-in"]
input = 1.0
output = 5.0
`;

const folder = new URL(`${process.argv[2]}/`, import.meta.url);
mkdirSync(folder);
setup();
const lab = await startLab();
const { laptop, vm1, vm2, image } = await startMachines(lab);
const mooring = (...args: string[]) => laptop.must(["mooring", ...args]);
const seed = async (title: string) => `vm1:${await vm1.seed("claude", "app", title)}`;

await laptop.write(".config/mooring/config.toml", SETTINGS);
await mooring("host", "add", "vm1");
await mooring("rm", await seed("deleted MARK_deleted"), "--yes");
await mooring("move", await seed("moved MARK_moved"), "vm2", "--dir", await vm2.prepare("app"));
const boxed = await mooring(
  "new",
  "claude",
  "--host=vm1",
  "--sandbox=box",
  "--image",
  image,
  "--prompt=boxed MARK_boxed",
  "--detach",
);
await mooring("send", boxed, "second", "--wait");
await mooring("sandbox", "stop", "vm1:box");
await mooring("stop", await mooring("new", "mine", "--host=vm1", "--detach"));
await mooring("board", "open", "acme/web#12", "--title", "Fix the upload test", "--repo", "example.com/acme/web");
await mooring("board", "claim", "acme/web#12", "--note", "on it", "--repo", "example.com/acme/web");
const live = await seed("live MARK_live");
await laptop.terminal(["mooring", "resume", live]).waitFor("READY");
await mooring("send", live, "parked MARK_parked");
await mooring("handoff", "offer", live, "--goal", "Get it green");

for (const [machine, ...roots] of [
  [laptop, ".config/mooring", ".local/share/mooring"],
  [vm1, ".local/state/mooring", ".claude", "app"],
  [vm2, ".local/state/mooring", ".claude", "app"],
] as const) {
  writeFileSync(new URL(`${machine.name}.json`, folder), await machine.must([...SNAPSHOT, "save", ...roots]));
}
await lab.stop();
