import { expect, test } from "vitest";
import { resolveThread } from "../../../src/broker/threads/resolve.js";
import { forkThread } from "../../../src/broker/work/fork.js";
import { FakeHosts } from "../../support/fake-hosts.js";

const ID = "9c3b4aa5";
const SITE = { key: "0123456789", harness: "claude", sandbox: null, path: "/home/dev/.claude" };
const SUMMARY = { id: ID, title: "Fix it", directory: "/app", createdMs: 0, updatedMs: 0, file: null };
const live = { id: ID, state: "saved", run: null, job: null, reason: null };

// The host answers no other request, so each of these is refused before anything is made.
test.each([
  ["Copilot CLI", { harness: "copilot" }, {}, {}, /forks only from inside a thread/],
  ["a harness with no store", { harness: "railway" }, {}, {}, /railway has no store/],
  ["Grok into a worktree", { harness: "grok" }, {}, { worktree: "b" }, /another directory: Grok runs/],
  ["Qwen Code into another directory", { harness: "qwen" }, {}, { directory: "/b" }, /another directory: Qwen/],
  ["a sandbox's thread into a worktree", { sandbox: "box" }, {}, { worktree: "b" }, /takes no worktree/],
  ["a subagent", {}, { kind: "subagent" }, {}, /it is a subagent/],
  ["a thread with no prompt", {}, { empty: true }, {}, /saved no conversation yet/],
  ["a thread with arguments that choose another", {}, {}, { args: ["--resume", "x"] }, /would open a thread/],
])("a fork of %s is refused with the reason", async (_, site, summary, options, reason) => {
  const matches = [{ site: { ...SITE, ...site }, summary: { ...SUMMARY, ...summary }, live }];
  const { broker } = new FakeHosts({ "threads.find": () => ({ account: "vm1", former: [], matches }) }, ["vm1"]);
  await expect(forkThread(broker, await resolveThread(broker, `vm1:${ID}`), options)).rejects.toThrow(reason);
});
