import type { Command } from "commander";
import type { Removal, RemoveOptions, Trashed } from "../../api/types.js";
import { parseDurationMs } from "../../core/duration.js";
import { MooringError } from "../../core/errors.js";
import { nameThread, typeThread } from "../../core/names.js";
import { counted, shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { confirm } from "../interactive/confirm.js";
import { type Standing, withInterruption } from "../interactive/interruption.js";
import { addListOptions, hostsOption, type ListFlags } from "../options/list.js";
import { reportThreads } from "../print/outcome.js";
import { renderPreview } from "../print/removals.js";

interface Flags extends RemoveOptions {
  dryRun?: boolean;
  yes?: boolean;
}

interface Choice extends ListFlags {
  olderThan?: number;
  host?: string[];
}

const EXAMPLES = `
Examples:
  mooring rm 9c3b4aa5 --dry-run
  mooring rm vm1:9c3b4aa5 vm1:51d07e2c --stop --yes
  mooring rm --older-than 30d --host vm1 --harness codex`;

export function define(command: Command): void {
  command
    .description("move threads to their host's trash")
    .argument("[threads...]")
    .option(
      "--older-than <duration>",
      "every thread that has not changed for this long, but no pinned one",
      parseDurationMs,
    )
    .addOption(hostsOption())
    .option("--dry-run", "only show every file and row that would go")
    .option("--stop", "end a thread's writer first")
    .option("--assume-stopped", "go ahead although Mooring cannot tell whether it has a writer")
    .option("-y, --yes", "do not ask; required without a terminal");
  addListOptions(command).addHelpText("after", EXAMPLES).action(action(choose));
  command.options.find(({ long }) => long === "--cached")?.hideHelp();
}

async function choose(context: Context, typed: string[], flags: Flags & Choice): Promise<number> {
  const { olderThan, host = [], dryRun: _dryRun, stop: _stop, assumeStopped: _assumed, yes: _yes, ...filters } = flags;
  if (flags.cached)
    throw new MooringError("bad_usage", "rm asks the hosts, and never deletes by the cache.", "Leave out --cached.");
  const names = typed.map((name) => (host.length === 1 && !name.includes(":") ? `${host[0]}:${name}` : name));
  if (olderThan !== undefined)
    return (await import("../interactive/remove-old.js")).removeOld(context, names, { ...flags, olderThan });
  if (names.length === 0)
    throw new MooringError(
      "bad_usage",
      "Name the threads to delete, or give --older-than.",
      "mooring rm --older-than 30d",
    );
  if (Object.keys(filters).length || host.length > 1)
    throw new MooringError(
      "bad_usage",
      "A filter, or a second --host, needs --older-than.",
      "For any age: --older-than 0s",
    );
  const elsewhere = host.length ? names.find((name) => !name.startsWith(`${host[0]}:`)) : undefined;
  if (elsewhere) throw new MooringError("bad_usage", `${elsewhere} is not on ${host[0]}.`, "Leave out --host.");
  return remove(context, names, flags);
}

export async function remove(context: Context, names: string[], flags: Flags): Promise<number> {
  const { api, out } = context;
  const {
    found,
    possible: removals,
    errors,
  } = await withInterruption(
    out,
    () => ({ done: "Nothing was changed.", finish: typeCommand(names, flags) }),
    () => api.trash.plan(names, flags),
  );
  if (flags.dryRun) {
    if (!out.json) out.result(null, () => found.map(renderPreview).join("\n"));
    const threads = removals.map(({ located, ...preview }) => ({ ...located.thread, ...preview }));
    return reportThreads(out, { dryRun: true, threads }, threads.length, errors, () => "");
  }
  if (removals.length && !flags.yes) {
    if (!out.json || process.stdin.isTTY) out.note(removals.map(renderPreview).join("\n"));
    await confirm(`Move ${counted(removals.length, "thread")} to the trash?`);
  }
  const threads: Trashed[] = [];
  const left = new Set(removals);
  const standing = (): Standing => ({
    done: `${threads.length} of ${counted(removals.length, "thread")} went to the trash, and the next may have.`,
    finish: typeCommand(
      [...left].map(({ located }) => located.thread.ref),
      flags,
    ),
    document: { dryRun: false, threads },
  });
  const record = (thread: Trashed | undefined, removal: Removal): void => {
    left.delete(removal);
    if (!thread) return;
    threads.push(thread);
    if (!out.json)
      out.note(`${nameThread(thread)} is in the trash.\n  undo:  mooring trash restore ${typeThread(thread)}`);
    if (!out.json && thread.worktree !== null) {
      const address = shellWord(`${thread.host}:${thread.worktree}`);
      out.note(`Its worktree is left.\n  remove it:  mooring worktree rm ${address}`);
    }
  };
  errors.push(...(await withInterruption(out, standing, () => api.bulk.remove(removals, flags, record))).errors);
  if (!out.json && threads.length > 1) out.note(`To undo all ${threads.length}: mooring trash restore --last`);
  return reportThreads(out, { dryRun: false, threads }, threads.length, errors, () => "");
}

function typeCommand(names: string[], { dryRun, stop, assumeStopped, yes }: Flags): string {
  const flags = [dryRun && "--dry-run", stop && "--stop", assumeStopped && "--assume-stopped", yes && "--yes"];
  return ["rm", ...flags.filter(Boolean), ...names.map(shellWord)].join(" ");
}
