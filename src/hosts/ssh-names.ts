import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { matchesPattern } from "./transports/ssh-config.js";

/** The names that the `Host` lines of an SSH configuration give, without patterns. `ssh` has no way to list them. */
export function readSshHostNames(file = join(homedir(), ".ssh/config")): string[] {
  return [...new Set(namesIn(resolve(file), new Set()))].filter((name) => !/[*?!]/.test(name));
}

function namesIn(file: string, seen: Set<string>): string[] {
  if (seen.has(file)) return [];
  seen.add(file);
  const lines = orNothing(() => [...readFileSync(file, "utf8").matchAll(/^\s*(host|include)[ \t=]+(.*)/gim)]);
  return lines.flatMap(([, keyword = "", rest = ""]) => {
    const words = (rest.replace(/(^|\s)#.*/, "").match(/"[^"]+"|\S+/g) ?? []).map((word) => word.replaceAll('"', ""));
    if (keyword.toLowerCase() === "host") return words;
    return words.flatMap(expand).flatMap((included) => namesIn(included, seen));
  });
}

/** The files that an `Include` names. */
function expand(pattern: string): string[] {
  const whole = resolve(homedir(), ".ssh", pattern.replace(/^~(?=\/)/, homedir()));
  let paths = ["/"];
  for (const part of whole.split("/").slice(1)) {
    const matching = (folder: string): string[] =>
      /[*?]/.test(part) ? orNothing(() => readdirSync(folder)).filter((name) => matchesPattern(name, part)) : [part];
    paths = paths.flatMap((folder) => matching(folder).map((name) => join(folder, name)));
  }
  return paths.sort();
}

/** What cannot be read has no name to offer. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}
