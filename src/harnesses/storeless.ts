import { randomUUID } from "node:crypto";
import { MooringError } from "../core/errors.js";
import type { DeclaredHarness } from "../core/settings.js";
import { findFlag } from "./arguments.js";
import type { Harness, Invocation } from "./harness.js";

const ID = "{id}";

/** A harness with no store to read, whose one command creates the thread with an id or joins it. */
export function storeless(name: string, { program, args: open }: DeclaredHarness): Harness {
  const invoke = (id: string, args: string[]): Invocation => ({
    argv: [program, ...open.map((word) => word.split(ID).join(id)), ...args],
    env: {},
  });
  return {
    name,
    program,
    npmPackage: null,
    storeless: true,
    newId: randomUUID,
    start({ id, prompt }, args) {
      if (prompt !== undefined) {
        throw new MooringError(
          "bad_usage",
          `Mooring knows no way to give ${name} a first prompt.`,
          "Leave out --prompt, and type it once attached or pass the program's own option after --.",
        );
      }
      return invoke(id ?? randomUUID(), args);
    },
    resume: ({ id }, args) => invoke(id, args),
    fork: `${name} has no store, and no way to copy a thread that Mooring knows`,
    unattended: null,
    restricted: null,
    findForbidden: (args) => findFlag(args, flagsTakingId(open)),
  };
}

function flagsTakingId(open: string[]): string[] {
  return open.flatMap((word, at) => {
    if (!word.includes(ID)) return [];
    const flag = word.startsWith("-") ? word.slice(0, word.indexOf(ID)).replace(/=.*/s, "") : open[at - 1];
    return flag?.startsWith("-") ? [flag] : [];
  });
}

export const railway = storeless("railway", { program: "railway-agent-tui", args: ["--session", ID] });
