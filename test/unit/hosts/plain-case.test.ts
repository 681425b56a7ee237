import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { checkHostName } from "../../../src/hosts/open-link.js";
import { parseSshConfig } from "../../../src/hosts/transports/ssh-config.js";
import { findUnplainDirective } from "../../../src/hosts/transports/ssh2/directives.js";
import { findKnownKeys } from "../../../src/hosts/transports/ssh2/known-hosts.js";

const salt = Buffer.from("salt");
const hashed = `|1|${salt.toString("base64")}|${createHmac("sha1", salt).update("[vm]:2222").digest("base64")}`;

test.each([
  ["vm", "other,VM", true],
  ["vm1.example", "vm?.*", true],
  ["vm1.example", "*.example,!vm1.*", false],
  ["vm1xexample", "vm?.example", false],
  ["[vm]:2222", "vm", false],
  ["[vm]:2222", "[v*]:2222", true],
  ["[vm]:2222", hashed, true],
  ["vm", hashed, false],
  ["vm", "#,vm", false],
])("known_hosts: %s under %s is %s", (name, hosts, known) => {
  expect(findKnownKeys(`\n${hosts}\tssh-ed25519 AAAA a comment\r\n`, name)).toHaveLength(known ? 1 : 0);
});

test.each([
  ["user dev\nlocalforward 80 [a]:80\nremotecommand tmux\ncompression no", undefined],
  ["nohostauthenticationforproxycommand no\nignoreunknown UseKeychain\nusekeychain yes", undefined],
  ["nohostauthenticationforproxycommand yes", "nohostauthenticationforproxycommand"],
  ["proxyjump gate", "proxyjump"],
  ["controlpath /run/s", "controlpath"],
  ["stricthostkeychecking false", "stricthostkeychecking"],
  ["forwardagent yes", "forwardagent"],
  ["notinventedyet no", "notinventedyet"],
  ["constructor x", "constructor"],
])("the directive that needs OpenSSH in %j is %s", (text, directive) => {
  expect(findUnplainDirective(parseSshConfig(text))).toBe(directive);
});

test("a host name is whatever ssh takes for one, and never an option", () => {
  for (const name of ["vm1", "dev@10.0.0.1", "ssh://dev@vm:2222", "::1", "bücher"]) checkHostName(name);
  for (const name of ["", "-v", "-oPort=1", "a b", "a\nb", "a\x1b[2J"]) {
    expect(() => checkHostName(name)).toThrow("is not a host name");
  }
});
