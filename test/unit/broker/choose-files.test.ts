import { expect, test } from "vitest";
import { chooseEntries } from "../../../src/broker/work/files/choose.js";
import type { FileEntry } from "../../../src/protocol/files.js";

const entry = (path: string, kind: FileEntry["kind"], target: string | null = null): FileEntry => {
  return { path, kind, target, bytes: 0, mode: 0o644 };
};

function choose(entries: FileEntry[], isSandbox = false): string[] {
  const scanned = { root: "/work/top", entries: [entry("", "folder"), entry("sub", "folder"), ...entries] };
  return chooseEntries("top", scanned, isSandbox)
    .chosen.slice(2)
    .map(({ path }) => path);
}

test.each(["../x", "sub/../../x", "/etc/x", "sub//x", "./x", "a\0b", "sub"])("a listing with %j is refused", (path) => {
  expect(() => choose([entry(path, "file")])).toThrow(/no folder can hold/);
});

test.each([
  ["x", true],
  ["../x", true],
  ["./../sub/x/", true],
  ["../../x", false],
  ["/work/top/x", false],
  ["link/../x", false],
  ["", false],
])("a link in a subfolder to %j is kept: %s", (target, isKept) => {
  expect(choose([entry("sub/a", "link", target)])).toEqual(isKept ? ["top/sub/a"] : []);
});

test("nothing is chosen behind a link, or in a folder that was not listed", () => {
  expect(choose([entry("a", "link", "sub"), entry("a/x", "file"), entry("b/x", "file")])).toEqual(["top/a"]);
});

test.each([".git", ".GIT", ".g\u200cit"])("%j stays in a sandbox, and comes from a host", (name) => {
  const entries = [entry(name, "folder"), entry(`${name}/config`, "file"), entry(`sub/${name}`, "file")];
  expect([choose(entries, true).length, choose(entries).length]).toEqual([0, 3]);
});
