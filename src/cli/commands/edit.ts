import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Command } from "commander";
import { EDITORS, isEditor } from "../../core/editors.js";
import { Refusal } from "../../core/remedies.js";
import { plainText, shellWord } from "../../core/text.js";
import { action, type Context } from "../context.js";

interface Flags {
  editor?: string;
  print?: boolean;
}

export function define(command: Command): void {
  command
    .description("open an agent's directory in VS Code, Cursor or Zed")
    .argument("<thread>")
    .option("--editor <program>", "code, cursor or zed (default: $VISUAL or $EDITOR, else the first that is installed)")
    .option("--print", "print the editor's command instead of running it")
    .addHelpText("after", "\nExamples:\n  mooring edit 9c3b4aa5\n  mooring edit vm1:9c3b4aa5 --editor zed --print")
    .action(action(edit));
}

async function edit({ api, out }: Context, thread: string, flags: Flags): Promise<void> {
  const editor = flags.editor ?? findEditor() ?? (flags.print ? "code" : undefined);
  if (editor === undefined) {
    throw new Refusal("unsupported", "None of code, cursor and zed is on the PATH.", { kind: "install_editor" });
  }
  if (!isEditor(editor)) {
    throw new Refusal("bad_usage", `Mooring cannot open a directory with "${editor}".`, { kind: "name_editor" });
  }
  const planned = await api.work.planEdit(thread, editor);
  if (!flags.print) await launch(planned.command);
  out.result(planned, () => (flags.print ? plainText(planned.command.map(shellWord).join(" ")) : ""));
}

function findEditor(): string | undefined {
  const { VISUAL = "", EDITOR = "", PATH = "" } = process.env;
  // Such a variable may have flags after the program, as in `code --wait`.
  const preferred = [VISUAL, EDITOR].map((line) => line.replace(/\s+-.*/, "").replace(/["']/g, "")).find(isEditor);
  return preferred ?? EDITORS.find((name) => PATH.split(delimiter).some((folder) => existsSync(join(folder, name))));
}

/** Each of these programs hands over to its window, and ends. */
async function launch([editor = "", ...args]: string[]): Promise<void> {
  const child = spawn(editor, args, { stdio: ["ignore", process.stderr, process.stderr] });
  const [status] = await once(child, "exit").catch(() => {
    throw new Refusal("unsupported", `${editor} could not be started.`, { kind: "install_editor" });
  });
  if (status !== 0) throw new Refusal("failed", `${editor} failed to open the directory.`);
}
