import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { openLiveList } from "../../../src/broker/threads/live.js";
import { MooringError } from "../../../src/core/errors.js";
import type { Listing } from "../../../src/core/thread.js";
import { FakeHosts, type FakeLink } from "../../support/fake-hosts.js";

const STORE = "0123456789";

/** Hosts of which only vm has threads: `ids`, the first being the oldest. */
async function watchFleet(ids: string[], logIn?: FakeHosts["logIn"]) {
  const followers = new Map<string, PassThrough>();
  let generation = 0;
  const row = (id: string, at: number) => ({
    ...{ store: STORE, id, stamp: "1", title: id, directory: "/w", branch: null, createdMs: 0, updatedMs: at },
    ...{ kind: "interactive", archived: false, empty: false, parent: null, sweptMs: null, damage: null },
  });
  const fake = new FakeHosts(
    {
      "activity.follow": (_, { host }: FakeLink) => {
        const stream = new PassThrough().on("error", () => {});
        stream.write("\n");
        followers.set(host, stream);
        return { stream };
      },
      "threads.changes": (_, { host }: FakeLink) => {
        const stores = [{ key: STORE, harness: "claude", sandbox: null, path: "/s", blind: null }];
        const lines = [host === "vm" ? ids.map(row) : [], { cursor: `c.${++generation}`, complete: true }];
        const stream = new PassThrough().end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
        return { reply: { nowMs: Date.now(), account: host, home: "/h", stores, live: [], warnings: [] }, stream };
      },
    },
    ["vm"],
  );
  if (logIn) fake.logIn = logIn;
  const left = new AbortController();
  onTestFinished(() => left.abort());
  let latest: Listing = { threads: [], hosts: [], warnings: [] };
  const list = await openLiveList(fake.broker.with({ mayPrompt: true, signal: left.signal }), (listing) => {
    latest = listing;
  });
  const shown = () => ({ vm: latest.hosts[0]?.status, ids: latest.threads.map(({ id }) => id) });
  const shows = (vm: string, newestFirst: string[]) =>
    vi.waitFor(() => expect(shown()).toEqual({ vm, ids: newestFirst }), { timeout: 20_000 });
  return { fake, list, left, shows, tell: () => followers.get("vm")?.write("\n") };
}

test("the live list follows a host's changes, through a lost link, until it is cancelled", async () => {
  const ids = ["a"];
  const { fake, list, left, shows, tell } = await watchFleet(ids);
  await shows("ok", ["a"]);
  ids.push("b");
  tell();
  await shows("ok", ["b", "a"]);

  fake.logIn = () => Promise.reject(new MooringError("unreachable", "vm is off."));
  fake.links.find(({ host }) => host === "vm")?.close();
  await shows("unreachable", ["b", "a"]);
  ids.shift();
  fake.logIn = () => {};
  await shows("ok", ["b"]);
  left.abort();
  await expect(list.closed).resolves.toBeUndefined();
});

test("it never prompts, and tries a host that wants a login again only when asked to", async () => {
  const locked = (host: string) => host === "vm" && Promise.reject(new MooringError("needs_login", "A password."));
  const { fake, list, shows } = await watchFleet(["a"], locked);
  await shows("needs_login", []);
  fake.logIn = () => {};
  list.refresh();
  await shows("ok", ["a"]);
  expect(fake.logins.filter(({ host }) => host === "vm").map(({ mayPrompt }) => mayPrompt)).toEqual([false, false]);
});

test("it has all of a long list, and drops an old thread that has gone", async () => {
  const ids = Array.from({ length: 600 }, (_, at) => `t${at}`);
  const { shows, tell } = await watchFleet(ids);
  await shows("ok", ids.toReversed());
  ids.splice(3, 1);
  tell();
  await shows("ok", ids.toReversed());
});
