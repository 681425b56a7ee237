import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readSshHostNames } from "../../../src/hosts/ssh-names.js";

test("an SSH configuration's names are found however they are typed, and in the files that it includes", () => {
  const folder = mkdtempSync(join(tmpdir(), "mooring-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "more hosts"));
  const lines = [
    "\ufeffHost vm1 vm2 # the old ones",
    "  HostName 127.0.0.1",
    "# Host retired",
    "host=build",
    '\tHOST "quoted" *.example !not vm?',
    `Include "${folder}/more hosts/*.conf" ${folder}/missing`,
    "Host vm1",
  ];
  writeFileSync(join(folder, "config"), lines.join("\r\n"));
  writeFileSync(join(folder, "more hosts/a.conf"), `Host included\nInclude ${folder}/config`);
  writeFileSync(join(folder, "more hosts/a.bak"), "Host stale");
  expect(readSshHostNames(join(folder, "config"))).toEqual(["vm1", "vm2", "build", "quoted", "included"]);
  expect(readSshHostNames(join(folder, "missing"))).toEqual([]);
});
