import type { Command } from "commander";
import { readAddedHosts, setHostAdded } from "../../core/client-files.js";
import { MooringError } from "../../core/errors.js";
import { action, type Context } from "../context.js";

export function define(command: Command): void {
  command
    .description("choose the hosts that commands use")
    .addHelpText("after", "\nExamples:\n  mooring host add vm1 dev@build.example.com\n  mooring host rm vm1");
  command
    .command("add")
    .description("add hosts, by any name that ssh accepts")
    .argument("<hosts...>")
    .action(action(add));
  command.command("ls").description("list the hosts, without contacting them").action(action(list));
  command
    .command("rm")
    .description("forget hosts; nothing on them changes")
    .argument("<hosts...>")
    .action(action(remove));
}

async function add(context: Context, hosts: string[]): Promise<void> {
  const { checkHostName } = await import("../../hosts/open-link.js");
  hosts.forEach(checkHostName);
  for (const host of hosts) if (host !== "local") setHostAdded(context.broker.folders, host, true);
  await report(context, `Added ${hosts.join(", ")}.\n  list threads:  mooring ls\n  check set-up:  mooring doctor`);
}

async function remove(context: Context, hosts: string[]): Promise<void> {
  const { broker } = context;
  const configured = (await broker.settings()).hosts;
  for (const host of hosts) {
    if (host === "local") throw new MooringError("bad_usage", "local is this machine, and is always used.");
    if (Object.hasOwn(configured, host)) {
      throw new MooringError("bad_usage", `${host} is named in config.toml.`, `Remove [hosts.${host}] from that file.`);
    }
  }
  const added = readAddedHosts(broker.folders);
  for (const host of hosts) {
    setHostAdded(broker.folders, host, false);
    (await broker.catalog()).forgetHost(host);
  }
  await report(
    context,
    hosts.map((host) => (added.includes(host) ? `Removed ${host}.` : `${host} was not added.`)).join("\n"),
  );
}

async function list({ broker, out }: Context): Promise<void> {
  const hosts = await broker.hosts();
  out.result({ hosts: hosts.map((name) => ({ name })) }, () => hosts.join("\n"));
}

async function report(context: Context, note: string): Promise<void> {
  if (context.out.json) await list(context);
  else context.out.note(note);
}
