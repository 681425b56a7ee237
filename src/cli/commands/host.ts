import type { Command } from "commander";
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
  await context.api.hosts.add(hosts);
  await report(context, `Added ${hosts.join(", ")}.\n  list threads:  mooring ls\n  check set-up:  mooring doctor`);
}

async function remove(context: Context, hosts: string[]): Promise<void> {
  const added = await context.api.hosts.remove(hosts);
  await report(
    context,
    hosts.map((host) => (added.includes(host) ? `Removed ${host}.` : `${host} was not added.`)).join("\n"),
  );
}

async function list({ api, out }: Context): Promise<void> {
  const hosts = await api.hosts.list();
  out.result({ hosts: hosts.map((name) => ({ name })) }, () => hosts.join("\n"));
}

async function report(context: Context, note: string): Promise<void> {
  if (context.out.json) await list(context);
  else context.out.note(note);
}
