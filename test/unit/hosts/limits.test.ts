import { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { askHosts } from "../../../src/broker/fleet.js";
import { refreshHost } from "../../../src/broker/threads/refresh.js";
import { parseQuery } from "../../../src/catalog/reading/terms.js";
import { Output } from "../../../src/cli/print/output.js";
import { KeeperDecoder } from "../../../src/hosts/keeper/frames.js";
import { FakeHosts } from "../../support/fake-hosts.js";
import { capMemory } from "./memory-cap.js";

capMemory();

// Checking a million rows would take most of a minute, and is not what these tests are about.
vi.mock("../../../src/protocol/threads.js", () => ({
  requests: { changes: { stream: { safeParse: (data: unknown) => ({ success: true, data }) } } },
}));

/** A broker whose one host repeats a line of its listing for ever. */
function listingForEver(line: string) {
  const bytes = Buffer.from(`${line}\n`);
  const stream = new Readable({ read: () => stream.push(bytes) });
  return new FakeHosts({ "threads.changes": () => ({ reply: {}, stream }) }).broker;
}

test("an endless listing is refused, by its rows or by its bytes", async () => {
  const rows = JSON.stringify(Array(1000).fill({ store: "s", id: "t", gone: true }));
  await expect(refreshHost(listingForEver(rows), "vm")).rejects.toThrow("over a million threads");
  await expect(refreshHost(listingForEver("[]".padEnd(1 << 20)), "vm")).rejects.toThrow("limit of 256 MiB");
});

test("a keeper's frame over the limit is refused from its header alone", () => {
  expect(new KeeperDecoder().push(Buffer.from([1, 0, 0x40, 0, 0]))).toEqual([]);
  expect(() => new KeeperDecoder().push(Buffer.from([1, 0, 0x40, 0, 1]))).toThrow("does not understand");
});

test.each([{}, { hosts: ["vm"] }])("a long listing is written in pieces that make one document, with %j", (rest) => {
  const document = { threads: Array.from({ length: 1001 }, (_, id) => ({ id })), ...rest };
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  new Output(true, false).result(document, () => "");
  const pieces = write.mock.calls.map(([piece]) => piece);
  write.mockRestore();
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join("")).toBe(`${JSON.stringify(document)}\n`);
});

test("a query keeps its first 32 words", () => {
  const words = Array.from({ length: 1000 }, (_, n) => `word${n}`);
  expect(parseQuery(words.join(" "))).toEqual(parseQuery(words.slice(0, 32).join(" ")));
});

test("of 200 hosts at most 64 are linked at once, and ten that hang hold up no other", async () => {
  const hosts = Array.from({ length: 200 }, (_, n) => (n % 20 ? `alive${n}` : `hung${n}`));
  let most = 0;
  const fake = new FakeHosts({
    "trash.entries": (_, { host }) => {
      most = Math.max(most, fake.linked.length);
      return host.startsWith("hung") ? new Promise(() => {}) : delay(1);
    },
  });
  const answers = askHosts(hosts, (host) => fake.broker.ask(host, "trash.entries", {}));
  await Promise.all(answers.filter((_, n) => n % 20));
  expect(most).toBe(64);
  expect(fake.linked.filter((host) => host.startsWith("hung"))).toHaveLength(10);
});
