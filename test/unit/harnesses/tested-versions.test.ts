import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BUILT_IN } from "../../../src/harnesses/index.js";

function pinned(folder: string, npmPackage: string | null): string | undefined {
  const manifest = new URL(`../../support/lab/packages/${folder}/package.json`, import.meta.url);
  if (!existsSync(manifest)) return undefined;
  const { dependencies } = JSON.parse(readFileSync(manifest, "utf8"));
  return dependencies[npmPackage ?? ""] ?? Object.values(dependencies)[0];
}

test.each(BUILT_IN)("the versions that $name calls tested are those of the lab", ({ name, npmPackage, tested }) => {
  const newest = pinned(name, npmPackage);
  expect(tested).toEqual(newest && [pinned(`older-${name}`, npmPackage) ?? newest, newest]);
});
