import type { Command } from "commander";
import type { Removal, RemoveOptions, Trashed } from "../../api/types.js";
import { toMooringError } from "../../core/errors.js";
import { nameThread, typeThread } from "../../core/names.js";
import { counted, oneLine, shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";
import { confirm } from "../interactive/confirm.js";
import { type Standing, withInterruption } from "../interactive/interruption.js";
import { reportThreads } from "../print/outcome.js";
import { describeBytes } from "../print/sizes.js";

interface Flags extends RemoveOptions {
  dryRun?: boolean;
  yes?: boolean;
}

const EXAMPLES = `
Examples:
  mooring rm 9c3b4aa5 --dry-run
  mooring rm vm1:9c3b4aa5 vm1:51d07e2c --stop --yes`;

export function define(command: Command): void {
  command
    .description("move threads to their host's trash")
    .argument("<threads...>")
    .option("--dry-run", "only show every file and row that would go")
    .option("--stop", "end a thread's writer first")
    .option("--assume-stopped", "go ahead although Mooring cannot tell whether it has a writer")
    .option("-y, --yes", "do not ask; required without a terminal")
    .addHelpText("after", EXAMPLES)
    .action(action(remove));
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
  const fail = (error: unknown): void => void errors.push(toMooringError(error));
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
  const record = (thread: Trashed): void => {
    threads.push(thread);
    if (!out.json)
      out.note(`${nameThread(thread)} is in the trash.\n  undo:  mooring trash restore ${typeThread(thread)}`);
    if (!out.json && thread.worktree !== null) {
      const address = shellWord(`${thread.host}:${thread.worktree}`);
      out.note(`Its worktree is left.\n  remove it:  mooring worktree rm ${address}`);
    }
  };
  await withInterruption(out, standing, async () => {
    for (const removal of removals) {
      await api.trash.remove(removal, flags).then(record, fail);
      left.delete(removal);
    }
  });
  return reportThreads(out, { dryRun: false, threads }, threads.length, errors, () => "");
}

function typeCommand(names: string[], { dryRun, stop, assumeStopped, yes }: Flags): string {
  const flags = [dryRun && "--dry-run", stop && "--stop", assumeStopped && "--assume-stopped", yes && "--yes"];
  return ["rm", ...flags.filter(Boolean), ...names.map(shellWord)].join(" ");
}

function renderPreview({ located, files, moreFiles, rows, subagents, dependants, remains }: Removal): string {
  const { thread } = located;
  const lines = [
    ...(thread.state === "saved" ? [] : [`state     ${thread.state}`]),
    ...files.map(({ path, bytes }) => `file      ${path} (${describeBytes(bytes)})`),
    ...(moreFiles ? [`          and ${counted(moreFiles, "more file")}`] : []),
    ...rows.map(({ database, table, count }) => `rows      ${count} of ${table} in ${database}`),
    ...subagents.map((id) => `subagent  ${id}`),
    ...dependants.map((id) => `fork      ${id} needs it`),
    ...remains.map((text) => `stays     ${text}`),
  ];
  return [`${nameThread(thread)} (${thread.harness} ${thread.id})`, ...lines.map((line) => `  ${oneLine(line)}`)].join(
    "\n",
  );
}
