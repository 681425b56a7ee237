import { expect, test } from "vitest";
import type { Board } from "../../../src/board/operations/table.js";
import { ENTRY_KINDS } from "../../../src/board/operations/values.js";
import type { World } from "./operations.js";
import { API } from "./rig.js";

export function entryCases(world: World): void {
  const note = (key: string | undefined, text = "x") => ({ kind: "note" as const, key, text });
  const touch = async (board: Board, session: number, ...files: string[]) => {
    const { overlaps } = await board.call("add_entries", { session, files });
    return overlaps.map(({ path, sessions }) => [path, ...sessions.map(({ id }) => id)]);
  };

  test("entries of every kind are read back in pages, by sequence number", async () => {
    const { owner, peer, start } = world;
    const session = await start(owner);
    const entries = ENTRY_KINDS.map((kind) => ({ kind, text: `a ${kind} 日本 😀` }));
    await owner.call("add_entries", { session, entries });
    const first = await peer.call("list_entries", { session, limit: 4 });
    const second = await peer.call("list_entries", { session, after: first.next ?? 0, limit: 2 });
    expect([first.next, second.next]).toEqual([4, null]);
    expect([...first.entries, ...second.entries]).toMatchObject(
      entries.map((one, at) => ({ ...one, sequence: at + 1 })),
    );
  });

  test("a key makes a retry harmless, within a call, across calls and at the same moment", async () => {
    const { owner, start } = world;
    const session = await start(owner);
    const add = (...keys: (string | undefined)[]) =>
      owner.call("add_entries", { session, entries: keys.map((key) => note(key)) });
    expect(await add("a", "b", "a")).toMatchObject({ recorded: 2, sequences: [1, 2, 1] });
    expect(await add("b", undefined, undefined)).toMatchObject({ recorded: 2, sequences: [2, 3, 4] });
    const racers = await Promise.all(Array.from({ length: 5 }, () => add("c")));
    expect(racers.map(({ recorded }) => recorded).sort()).toEqual([0, 0, 0, 0, 1]);
    expect((await owner.call("get_session", { session })).session.entries).toBe(5);
  });

  test("a call takes 200 entries of 64,000 characters, and one past a limit records nothing", async () => {
    const { owner, start } = world;
    const session = await start(owner);
    const full = Array.from({ length: 200 }, (_, index) => note(`k${index}`, "x".repeat(64_000)));
    for (const entries of [Array(201).fill(note(undefined)), [note("a"), note("b", "x".repeat(64_001))]]) {
      await expect(owner.call("add_entries", { session, entries })).rejects.toMatchObject({ code: "bad_usage" });
    }
    expect((await owner.call("add_entries", { session, entries: full })).sequences.at(-1)).toBe(200);
    expect((await owner.call("list_entries", { session, after: 199 })).entries[0]?.text).toHaveLength(64_000);
  });

  test("text that a database cannot hold is stored the same way by all", async () => {
    const { owner, start } = world;
    const session = await start(owner, { title: "a\0b" });
    await owner.call("add_entries", { session, entries: [note("k", "a\0b\ud800'; --")] });
    expect((await owner.call("list_entries", { session })).entries[0]?.text).toBe("a\ufffdb\ufffd'; --");
  });

  test("what a session touched is kept once each, and a path must lie in the repository", async () => {
    const { owner, start } = world;
    const session = await start(owner);
    const touched = { files: ["a.ts"], commits: ["abc"], branches: ["fix"], pullRequests: ["#2"], items: ["#1"] };
    await owner.call("add_entries", { session, ...touched });
    await touch(owner, session, "./a.ts", "src/../a.ts");
    for (const path of ["/etc/passwd", "../a.ts", "", "語".repeat(400)]) {
      await expect(touch(owner, session, path)).rejects.toMatchObject({ code: "bad_usage" });
    }
    expect((await owner.call("get_session", { session })).touched).toEqual(touched);
  });

  test("an overlap is an event for both sessions, once per pair and file, until each acknowledges it", async () => {
    const { owner, peer, start } = world;
    const [one, two] = [await start(owner, { host: "vm1" }), await start(peer, { host: "vm2" })];
    const updates = async (session: number) => (await owner.call("list_updates", { session })).updates;
    await touch(owner, one, "a.ts", "b.ts");
    expect(await touch(peer, two, "a.ts", "c.ts")).toEqual([["a.ts", one, two]]);
    expect([await touch(peer, two, "a.ts"), await touch(owner, one, "a.ts")]).toEqual([[], []]);
    for (const session of [one, one, two]) {
      expect(await updates(session)).toMatchObject([{ kind: "overlap", path: "a.ts", sessions: [one, two] }]);
    }
    expect(await owner.call("acknowledge_updates", { session: one, through: 1e12 })).toEqual({ acknowledged: 1 });
    await touch(peer, two, "b.ts");
    expect(await updates(one)).toMatchObject([{ path: "b.ts" }]);
    expect(await updates(two)).toMatchObject([{ path: "a.ts" }, { path: "b.ts" }]);
    expect((await owner.call("list_overlaps", { session: two })).overlaps).toHaveLength(2);
    await peer.call("end_session", { session: two });
    expect((await owner.call("list_overlaps", {})).overlaps).toEqual([]);
    expect((await owner.call("list_overlaps", { all: true })).overlaps).toHaveLength(2);
  });

  test("ancestors, descendants and other repositories do not overlap, but siblings do", async () => {
    const { owner, start } = world;
    const root = await start(owner);
    const child = await start(owner, { parent: root });
    const grandchild = await start(owner, { parent: child });
    const sibling = await start(owner, { parent: root });
    for (const session of [child, grandchild, root, await start(owner, { repository: API })]) {
      expect(await touch(owner, session, "a.ts")).toEqual([]);
    }
    expect(await touch(owner, sibling, "a.ts")).toEqual([
      ["a.ts", child, sibling],
      ["a.ts", grandchild, sibling],
    ]);
  });

  test("an idle session overlaps with nobody until it is active again", async () => {
    const { owner, peer, rig, start } = world;
    const one = await start(owner);
    await touch(owner, one, "a.ts");
    rig.pass(15);
    expect(await touch(peer, await start(peer), "a.ts")).toEqual([]);
    expect((await owner.call("list_updates", { session: one })).updates).toMatchObject([{ path: "a.ts" }]);
  });

  test("sessions that touch one file at the same moment miss no overlap", async () => {
    const { owner, start } = world;
    const sessions = await Promise.all(Array.from({ length: 6 }, () => start(owner)));
    expect((await Promise.all(sessions.map((session) => touch(owner, session, "a.ts")))).flat()).toHaveLength(15);
  });
}
