import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generateFiles } from "../../../scripts/generated-files.js";
import { FAMILIES } from "../../../src/protocol/table.js";

const root = new URL("../../../", import.meta.url);
const read = (path: string) => readFileSync(new URL(path, root), "utf8");

test.each(Object.entries(await generateFiles()))("%s is as `npm run generate` writes it", (path, text) => {
  expect(read(path)).toBe(text);
});

test("the helper answers exactly the requests of the table", async () => {
  const ops = "helpers/mooring_helper/ops";
  const modules = readdirSync(new URL(ops, root)).flatMap((file) => /^([a-z]+)\.py$/.exec(file)?.[1] ?? []);
  const answered = modules.flatMap((module) => {
    const names = /^__all__ = \[(.*?)\]/ms.exec(read(`${ops}/${module}.py`))?.[1]?.match(/\w+/g) ?? [];
    return names.map((name) => `${module}.${name}`);
  });
  const families = Object.entries(FAMILIES).map(async ([family, load]) =>
    Object.keys((await load()).requests).map((name) => `${family}.${name}`),
  );
  expect(answered.toSorted()).toEqual((await Promise.all(families)).flat().toSorted());
});
