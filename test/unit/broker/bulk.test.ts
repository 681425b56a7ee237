import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { removeOld } from "../../../src/broker/trash/remove-old.js";
import { type OldFilter, selectOld } from "../../../src/broker/trash/select-old.js";
import { restoreLast } from "../../../src/broker/trash/undo.js";
import { readLastRemoval } from "../../../src/core/client-files.js";
import { MooringError } from "../../../src/core/errors.js";
import { FakeHosts } from "../../support/fake-hosts.js";

const DAY_MS = 86_400_000;
/** The hosts' clock, which is years behind this one. */
const NOW_MS = 1000 * DAY_MS;
const site = { key: "0123456789", harness: "codex", sandbox: null, path: "/home/dev/.codex" };

function summary(id: string, ageDays = 40, kind = "interactive") {
  const unknown = { title: null, directory: null, branch: null, parent: null, sweptMs: null, damage: null };
  const times = { createdMs: 0, updatedMs: NOW_MS - ageDays * DAY_MS };
  return { store: site.key, id, stamp: "", kind, archived: false, empty: false, ...unknown, ...times };
}

/** A host that takes two threads of a batch at a time. `forks` has the fork that reads a thread. */
function hostWith(rows: ReturnType<typeof summary>[], inventory: object = {}, forks: Record<string, string> = {}) {
  const trash = new Map<string, string>();
  const describe = (id: string) => ({ id, ms: NOW_MS, site, summary: summary(trash.get(id) ?? ""), remains: [] });
  const fake = new FakeHosts({
    "threads.changes": (_, { host }) => ({
      reply: { nowMs: NOW_MS, account: host, home: "/home/dev", stores: [site], live: [], warnings: [], ...inventory },
      stream: Readable.from([Buffer.from(`${JSON.stringify(rows)}\n{"cursor":"1","complete":true}\n`)]),
    }),
    "trash.delete_many": ({ threads }) => {
      const taken = Object.entries<string>(threads).slice(0, 2);
      const needed = taken.filter(([, id]) => forks[id] && ![...trash.values()].includes(forks[id]));
      const going = taken.filter((one) => !needed.includes(one));
      for (const [key, id] of going) trash.set(key, id);
      const failures = Object.fromEntries(needed.map(([key]) => [key, { code: "has_dependants", message: "a fork." }]));
      return { entries: going.map(([key]) => describe(key)), spared: {}, failures };
    },
    "trash.entries": ({ ids }) => ({ entries: ids.filter((id: string) => trash.has(id)).map(describe) }),
    "trash.restore_many": ({ entries }) => {
      const back = entries.slice(0, 2).map(describe);
      for (const { id } of back) trash.delete(id);
      return { entries: back, failures: {} };
    },
  });
  const select = (filter: Partial<OldFilter> = {}) =>
    selectOld(fake.broker, { hosts: ["vm1"], olderThanMs: 30 * DAY_MS, ...filter }, {});
  return { fake, select, remove: async () => removeOld(fake.broker, await select(), {}) };
}

const ids = ({ threads }: { threads: { id: string | null }[] }) => threads.map(({ id }) => id);

test("old threads are chosen by their host's clock, oldest first, but none that is pinned, live or a subagent", async () => {
  const ages = { recent: 29, old: 31, older: 50, pinned: 60, live: 70 };
  const { select } = hostWith([...Object.entries(ages).map((one) => summary(...one)), summary("sub", 80, "subagent")], {
    live: [{ store: site.key, id: "live", state: "external", run: null }],
    marked: [{ storeKey: site.key, id: "pinned", marks: { name: null, pinned: true, unread: false } }],
  });
  const old = await select({ all: true });
  expect({ ...old, threads: ids(old) }).toMatchObject({
    threads: ["older", "old"],
    pinned: 1,
    errors: [{ code: "held" }],
  });
  expect(ids(await select({ limit: 1 }))).toEqual(["older"]);
});

test("nothing is chosen from the cache of a host that does not answer", async () => {
  const { fake, select } = hostWith([summary("old")]);
  expect(ids(await select())).toEqual(["old"]);
  fake.handlers["threads.changes"] = () => Promise.reject(new MooringError("unreachable", "No route."));
  expect(await select()).toMatchObject({ threads: [], errors: [{ code: "unreachable" }] });
});

test("a thread goes after its fork, and --last brings all back even after an rm that deleted nothing", async () => {
  const rows = ["base", "fork", "leaf", "needed"].map((id, index) => summary(id, 50 - index));
  const { fake, remove } = hostWith(rows, {}, { base: "fork", fork: "leaf", needed: "recent" });
  const removed = await remove();
  expect([ids(removed), removed.errors]).toMatchObject([["leaf", "fork", "base"], [{ code: "has_dependants" }]]);
  rows.splice(0, 3);
  expect(ids(await remove())).toEqual([]);
  expect(ids(await restoreLast(fake.broker))).toEqual(["base", "fork", "leaf"]);
  await expect(restoreLast(fake.broker)).rejects.toMatchObject({ code: "not_found" });
});

test("--last knows of an rm whose answer never came", async () => {
  const { fake, remove } = hostWith([summary("old")]);
  const deleteMany = fake.handlers["trash.delete_many"];
  fake.handlers["trash.delete_many"] = (params, link) => {
    deleteMany?.(params, link);
    link.close();
  };
  expect(await remove()).toMatchObject({ threads: [], errors: [{ code: "unreachable" }] });
  expect(ids(await restoreLast(fake.broker))).toEqual(["old"]);
});

test("a damaged record of the last rm is named, and the next rm replaces it", async () => {
  const { fake, remove } = hostWith([summary("old")]);
  writeFileSync(join(fake.broker.folders.data, "last-rm.json"), "{");
  await expect(restoreLast(fake.broker)).rejects.toThrow("last-rm.json is damaged");
  await remove();
  expect(readLastRemoval(fake.broker.folders)).toMatchObject([{ host: "vm1" }]);
});
