import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

/** From the top down. The files directly in src/ make up the library's entry, which may use any layer. */
const LAYERS = ["cli", "board", "terminal", "broker", "sandboxes", "catalog", "hosts", "harnesses", "core"];

const source = new URL("../../src/", import.meta.url);
const files = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));

function depthOf(path: string): number {
  return LAYERS.indexOf(path.split("/")[0] ?? "");
}

function upwardImports(file: string, code: string): string[] {
  return ts
    .preProcessFile(code)
    .importedFiles.map(({ fileName }) => fileName)
    .filter((name) => name.startsWith(".") && depthOf(posix.join(posix.dirname(file), name)) < depthOf(file))
    .map((name) => `${file} imports ${name}`);
}

test("every folder of src/ is a layer", () => {
  expect(files.filter((file) => file.includes("/") && depthOf(file) < 0)).toEqual([]);
});

test("imports in src/ point down", () => {
  expect(files.flatMap((file) => upwardImports(file, readFileSync(new URL(file, source), "utf8")))).toEqual([]);
});

test.each([
  'import type { A } from "../cli/a.js";',
  'export * from "../broker/a.js";',
  'const { a } = await import("../terminal/a.js");',
])("the check catches %s", (code) => {
  expect(upwardImports("hosts/link.ts", code)).toHaveLength(1);
});
