import { findFlag } from "./arguments.js";
import type { Harness } from "./harness.js";

/** The last matching rule wins, and the user's own are merged in by key, so the tools that write are named too. */
const READ_ONLY = {
  "*": "deny",
  read: "allow",
  grep: "allow",
  glob: "allow",
  edit: "deny",
  bash: "deny",
  task: "deny",
};

/** `opencode run` crashes on a message that parses as a number. */
const asMessage = (prompt: string) => (Number.isNaN(Number(prompt)) ? prompt : `${prompt}\n`);

const promptArgs = (prompt: string | undefined) => (prompt === undefined ? [] : [`--prompt=${prompt}`]);

const findForbidden = (args: string[]) =>
  findFlag(args, ["-s", "--session", "-c", "--continue", "--fork", "attach", "--attach", "--server", "--dir"]);

export const opencode: Harness = {
  name: "opencode",
  program: "opencode",
  npmPackage: "opencode-ai",
  start: ({ prompt }, args) => ({ argv: ["opencode", ...promptArgs(prompt), ...args], env: {} }),
  resume: ({ id }, args) => ({ argv: ["opencode", "--session", id, ...args], env: {} }),
  headless: ({ id }, prompt, args) => ({
    argv: ["opencode", "run", "--session", id, ...args, "--", asMessage(prompt)],
    env: {},
  }),
  unattended: ["--auto"],
  restricted: { args: [], env: { OPENCODE_PERMISSION: JSON.stringify(READ_ONLY) } },
  findForbidden,
};

/** Without `--standalone`, a shared background service would be the writer. */
export const opencode2: Harness = {
  name: "opencode2",
  program: "opencode2",
  npmPackage: null,
  start: ({ prompt }, args) => ({ argv: ["opencode2", "--standalone", ...promptArgs(prompt), ...args], env: {} }),
  resume: ({ id, file }, args) => ({
    argv: ["opencode2", "--standalone", "--session", id, ...args],
    env: { ...(file !== null && { OPENCODE_DB: file }) },
  }),
  unattended: null,
  restricted: null,
  findForbidden: (args) => findForbidden(args) ?? findFlag(args, ["--no-standalone", "--standalone"]),
};
