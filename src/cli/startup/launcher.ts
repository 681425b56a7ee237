#!/usr/bin/env node
// Runs the chunks that build.mjs makes of main.ts. It loads them itself, since Node 20 has no code cache of its own.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { findFolders } from "../../core/folders.js";
import { CodeCache } from "./code-cache.js";
import { findCommandName } from "./command-names.js";

declare const BUILD_HASH: string;

// Each command has its own cache, which holds the functions that it runs.
const command = process.argv.slice(2).map(findCommandName).find(Boolean) ?? "main";
const cache = new CodeCache(() => join(findFolders().cache, "code", command), BUILD_HASH);
const folder = join(__dirname, "command");
const mainUrl = pathToFileURL(join(folder, "main.cjs")).href;
const loaded = new Map<string, { exports: unknown }>();

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const module = { exports: {} };
  loaded.set(name, module);
  const path = `${folder}/${name.slice(2)}`;
  const source = `(function (module, require, __fileurl) {${readFileSync(path, "utf8")}\n})`;
  cache.compile(path, source).runInThisContext()(module, load, mainUrl);
  return module.exports;
}

process.on("exit", () => cache.save());
load("./main.cjs");
