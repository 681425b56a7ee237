import { expect, test } from "vitest";
import { isCloneOf } from "../../../src/broker/work/clones.js";

const OURS = "git@git.test:acme/web.git";

test.each([
  ["a shallow clone of the same remote, spelled otherwise", "https://git.test/Acme/web", false, true],
  ["a fork", "https://git.test/dev/web.git", true, true],
  ["a clone with no remote", null, true, true],
  ["a clone of a folder", "/srv/mirror", true, true],
  ["another project from the same template", "git@git.test:acme/api.git", true, false],
  ["another project of the same name", "git@git.test:other/web.git", false, false],
])("whether %s counts as a clone of the repository", (_, remote, hasRoot, expected) => {
  expect(isCloneOf({ remote: OURS, commits: [] }, { path: "/home/dev/web", remote, hasRoot })).toBe(expected);
});

test("two repositories with no remote are one only if they share their first commit", () => {
  const found = [true, false].map((hasRoot) => isCloneOf({ commits: [] }, { path: "/web", remote: null, hasRoot }));
  expect(found).toEqual([true, false]);
});
