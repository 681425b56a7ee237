import { expect, test } from "vitest";
import { readPlace } from "../../../src/cli/options/place.js";

test.each([
  ["vm1", "vm1", undefined],
  ["vm1:", "vm1", undefined],
  ["dev@vm1:~/my app", "dev@vm1", "~/my app"],
  ["vm1:/srv/a:b", "vm1", "/srv/a:b"],
  ["local:.", "local", "."],
  ["dev@[::1]:app", "dev@::1", "app"],
  ["ssh://dev@vm1:2222", "ssh://dev@vm1:2222", undefined],
  ["ssh://vm1:2222:app", "ssh://vm1:2222", "app"],
  ["ssh://vm1:2fa", "ssh://vm1", "2fa"],
])("%s is a place", (text, host, directory) => {
  expect(readPlace(text, {})).toEqual({ host, directory });
});

test.each(["", ":app", ".", "./app", "/srv/app"])("%j names no host", (text) => {
  expect(() => readPlace(text, {})).toThrow("names no host");
});

test("the flags fill in what the place leaves out, and may not contradict it", () => {
  expect(readPlace(undefined, {})).toEqual({ host: "local" });
  expect(readPlace("vm1", { host: "vm1", dir: "app" })).toEqual({ host: "vm1", directory: "app" });
  expect(() => readPlace("vm1", { host: "vm2" })).toThrow("host is named twice");
  expect(() => readPlace("vm1:app", { dir: "api" })).toThrow("directory is named twice");
});
