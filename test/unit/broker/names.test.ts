import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { listThreads } from "../../../src/broker/threads/list.js";
import { pinThreads, renameThread } from "../../../src/broker/threads/marks.js";
import { resolveThread } from "../../../src/broker/threads/resolve.js";
import { findInTrash } from "../../../src/broker/trash/trash.js";
import { renderListing } from "../../../src/cli/print/thread-table.js";
import { checkName, parseThreadName } from "../../../src/core/names.js";
import { FakeHosts } from "../../support/fake-hosts.js";

interface Known {
  id: string;
  name?: string;
  title?: string;
  pinned?: boolean;
  activity?: string;
  harness?: string;
}

const site = { key: "0123456789", harness: "claude", sandbox: null, path: "/home/dev/.claude" };
const marksOf = ({ name, pinned = false }: Known) => ({ name: name ?? null, pinned, unread: false });
const liveOf = ({ id, activity }: Known) => ({
  store: site.key,
  id,
  state: activity ? "running" : "saved",
  activity,
  activityMs: 5000,
  run: null,
});
const summaryOf = ({ id, title }: Known, updatedMs = 0) => ({
  ...{ store: site.key, id, stamp: "", title: title ?? null, directory: "/app", branch: null, createdMs: 0, updatedMs },
  ...{ kind: "interactive", archived: false, empty: false, parent: null, sweptMs: null, damage: null },
});

/** Hosts with these threads, the oldest first. The trash has the same ones. */
function hostsWith(threads: Record<string, Known[]>): FakeHosts {
  const on = (host: string): Known[] => threads[host] ?? [];
  const matching = (host: string, word: string): Known[] =>
    on(host).filter(({ id, name }) => name === word || id.startsWith(word));
  return new FakeHosts(
    {
      "threads.find": ({ id }, { host }) => ({
        account: host,
        former: [],
        matches: matching(host, id).map((one) => ({
          site,
          summary: summaryOf(one),
          live: liveOf(one),
          marks: marksOf(one),
        })),
      }),
      "threads.changes": (_, { host }) => ({
        reply: {
          ...{ nowMs: Date.now(), account: host, home: "/home/dev", stores: [site], warnings: [] },
          live: on(host).flatMap((one) => (one.activity ? liveOf(one) : [])),
          marked: on(host).map((one) => ({ storeKey: site.key, id: one.id, marks: marksOf(one) })),
        },
        stream: Readable.from(
          [on(host).map(summaryOf), { cursor: "1", complete: true }].map((line) =>
            Buffer.from(`${JSON.stringify(line)}\n`),
          ),
        ),
      }),
      "marks.change": ({ id, changes }, { host }) => ({
        ...marksOf(Object.assign(matching(host, id)[0] as Known, changes)),
        warnings: [],
      }),
      "trash.entries": ({ named }, { host }) => ({
        ...{ account: host, nowMs: 0, aliases: {}, unlisted: 0 },
        entries: matching(host, named).map((one) => ({
          ...{ id: `t-${one.id}`, state: "trashed", ms: 0, client: "dev", remains: [], bytes: 0, move: null },
          ...{ site: { ...site, harness: one.harness ?? "claude" }, summary: summaryOf(one), marks: marksOf(one) },
        })),
      }),
    },
    Object.keys(threads),
  );
}

test("a name has letters of any script, and can be typed after a host", () => {
  for (const name of ["fix", "v1.2_b-c", "修复", "café", "x".repeat(64)]) {
    expect(parseThreadName(`vm1:${checkName(name)}`)).toEqual({ host: "vm1", id: name, storeKey: null });
  }
  expect(checkName("cafe\u0301")).toBe(parseThreadName("cafe\u0301").id);
  for (const name of ["", "two words", "-f", "a:b", "a@b", "../x", "a\n", "\x1b[2J", "a\u202eb", "x".repeat(65)]) {
    expect(() => checkName(name), name).toThrow("cannot be a thread's name");
  }
});

describe.each([
  ["a listing", async ({ broker }: FakeHosts, word: string) => (await resolveThread(broker, word)).thread],
  ["the trash", async ({ broker }: FakeHosts, word: string) => (await findInTrash(broker, word))[0]],
])("a word, among the threads of %s,", (_, find) => {
  const fleet = () =>
    hostsWith({
      vm1: [
        { id: "a1", name: "fix" },
        { id: "a2", name: "twice" },
        { id: "a3", name: "beef" },
        { id: "a4", name: "b1" },
      ],
      vm2: [{ id: "b1", name: "twice" }, { id: "beef77" }],
    });

  test.each([
    ["fix", "a1"],
    ["vm1:fix", "a1"],
    ["vm2:twice", "b1"],
    ["vm1:beef", "a3"],
    ["b1", "b1"],
  ])("%s names %s", async (word, id) => expect((await find(fleet(), word)).id).toBe(id));

  test.each(["twice", "beef"])("%s is ambiguous", async (word) => {
    await expect(find(fleet(), word)).rejects.toMatchObject({
      code: "ambiguous",
      hint: expect.stringContaining("vm2:"),
    });
  });
});

test("a word that names a thread and a sandbox in the trash is ambiguous", async () => {
  const { broker } = hostsWith({
    vm1: [
      { id: "a1", name: "api" },
      { id: "api", harness: "sandbox" },
    ],
  });
  await expect(findInTrash(broker, "api")).rejects.toMatchObject({ code: "ambiguous" });
});

test("for a word that names no thread, the error lists the titles that have it, and for an id none is looked for", async () => {
  const fake = hostsWith({
    vm1: [
      { id: "a1", title: "Fix the Upload test" },
      { id: "a2", title: "Other" },
    ],
    vm2: [{ id: "b1", name: "upload-2" }],
  });
  await expect(resolveThread(fake.broker, "9c3b4aa5")).rejects.toMatchObject({ code: "not_found" });
  expect(fake.requests.map(({ method }) => method)).not.toContain("threads.changes");
  await expect(resolveThread(fake.broker, "upload")).rejects.toMatchObject({
    code: "not_found",
    hint: "vm1:a1  claude  Fix the Upload test\nvm2:b1  claude  named upload-2",
  });
});

test("a name that another thread has is given, with a warning, and the catalog knows it at once", async () => {
  const fake = hostsWith({ vm1: [{ id: "a1", name: "fix" }, { id: "a2" }], vm2: [{ id: "b1" }] });
  const notices: string[] = [];
  const broker = fake.broker.with({ notify: (line) => notices.push(line) });
  await listThreads(broker);
  await renameThread(broker, "a2", "alone");
  await renameThread(broker, "alone", "fix");
  await renameThread(broker, "b1", "fix");
  expect(notices).toEqual([expect.stringContaining("rename vm1:a2 NAME"), expect.stringContaining("vm2:fix")]);
  expect((await listThreads(broker, { cached: true })).threads.map(({ name }) => name)).toEqual(["fix", "fix", "fix"]);
});

test("pinned threads come first, also under a limit, and one that cannot be pinned stops no other", async () => {
  const { broker } = hostsWith({ vm1: [{ id: "a1" }, { id: "a2" }, { id: "a3" }, { id: "a4" }] });
  expect(await pinThreads(broker, ["nothing", "a1", "vm1:a1"], true)).toMatchObject({
    threads: [{ id: "a1", pinned: true }],
    errors: [{ code: "not_found" }],
  });
  expect((await listThreads(broker, { limit: 2 })).threads.map(({ id }) => id)).toEqual(["a1", "a4"]);
});

describe("a listing", () => {
  const threads = [{ id: "a1", activity: "waiting" }, { id: "a2", activity: "idle" }, { id: "a3" }, { id: "a4" }];

  test("of those that wait says since when, and has none of a host that did not answer", async () => {
    const fake = hostsWith({ vm1: threads });
    const waiting = async () => (await listThreads(fake.broker, { waiting: true, limit: 1 })).threads;
    expect(await waiting()).toMatchObject([{ id: "a1", waitingSince: "1970-01-01T00:00:05.000Z" }]);
    delete fake.handlers["threads.changes"];
    expect(await waiting()).toEqual([]);
  });

  test("that is taller than the window ends with the live threads, and loses none", async () => {
    const listing = await listThreads(hostsWith({ vm1: threads }).broker);
    const firstWords = (room: number) => renderListing(listing.threads, room).replace(/ .*/g, "").split("\n");
    expect(firstWords(5)).toEqual(["ID", "a4", "a3", "a2", "a1"]);
    expect(firstWords(4)).toEqual(["ID", "a4", "a3", "", "ID", "a2", "a1"]);
  });
});
