import { expect, test } from "vitest";
import type { World } from "./operations.js";
import { API, WEB } from "./rig.js";

export function claimCases(world: World): void {
  const item = { repository: WEB, item: "acme/web#12" };
  const held = async () => (await world.peer.call("list_claims", {})).claims;

  test("a claim lasts 30 minutes by default and 240 at most, and claiming again renews it", async () => {
    const { owner, rig } = world;
    const { claim } = await owner.call("claim_item", item);
    expect(claim).toMatchObject({ ...item, person: "owner", state: "active", expiresAt: rig.in(30) });
    await expect(owner.call("claim_item", { ...item, minutes: 241 })).rejects.toMatchObject({ code: "bad_usage" });
    rig.pass(29);
    const again = await owner.call("claim_item", { ...item, minutes: 240 });
    expect(again).toMatchObject({ renewed: true, others: [], claim: { id: claim.id, expiresAt: rig.in(240) } });
    rig.pass(240);
    expect(await held()).toEqual([]);
    expect((await owner.call("list_claims", { all: true })).claims).toMatchObject([{ state: "expired" }]);
  });

  test("its session's heartbeats renew a claim, but bring back none that has expired", async () => {
    const { owner, rig, start } = world;
    const session = await start(owner);
    await owner.call("claim_item", { item: item.item, session, minutes: 10 });
    rig.pass(9);
    expect((await owner.call("update_session", { session })).session.item).toBe(item.item);
    expect(await held()).toMatchObject([{ session, expiresAt: rig.in(10) }]);
    rig.pass(10);
    await owner.call("update_session", { session });
    expect(await held()).toEqual([]);
  });

  test("a claim lists the others instead of refusing, even among one person's agents", async () => {
    const { owner, peer, start } = world;
    const session = await start(owner);
    await owner.call("claim_item", { ...item, session, note: "the parser" });
    await owner.call("claim_item", { ...item, agent: "one" });
    await owner.call("claim_item", { ...item, repository: API });
    expect((await owner.call("claim_item", { ...item, agent: "two" })).others).toHaveLength(2);
    const { others } = await peer.call("claim_item", item);
    expect(others).toMatchObject([{ session, note: "the parser" }, { agent: "one" }, { agent: "two" }]);
    expect((await peer.call("list_updates", { session })).updates.at(-1)).toMatchObject({
      kind: "claimed",
      person: "peer",
    });
    await expect(owner.call("release_claim", { ...item, agent: "three" })).rejects.toMatchObject({ code: "ambiguous" });
    expect((await owner.call("release_claim", { ...item, agent: "one" })).claim).toMatchObject({ agent: "one" });
    expect((await peer.call("list_claims", { ...item, person: "owner" })).claims).toHaveLength(2);
  });

  test("a run's claim becomes its session's once the session is known", async () => {
    const { owner, rig, start } = world;
    await owner.call("claim_item", { ...item, agent: "r1" });
    rig.pass(10);
    const session = await start(owner, { run: "r1" });
    expect(await held()).toMatchObject([{ session, expiresAt: rig.in(30) }]);
    expect(await owner.call("get_session", { session })).toMatchObject({ session: { item: item.item } });
    expect((await owner.call("claim_item", { ...item, agent: "r1" })).renewed).toBe(true);
  });

  test("a hand-off ends the claim, and the next claim alone gets its note", async () => {
    const { owner, peer } = world;
    await expect(owner.call("hand_off_claim", { ...item, note: "x" })).rejects.toMatchObject({ code: "not_found" });
    await owner.call("claim_item", item);
    expect((await owner.call("hand_off_claim", { ...item, note: "docs are left" })).claim.state).toBe("handed_off");
    for (const renewed of [false, true]) {
      const handOffs = [{ person: "owner", note: "docs are left" }];
      expect(await peer.call("claim_item", item)).toMatchObject({ renewed, others: [], handOffs });
    }
    expect((await owner.call("claim_item", item)).handOffs).toEqual([]);
  });

  test("an item is opened by title, with a definition of done and its blockers, and only once", async () => {
    const { owner, peer } = world;
    const wanted = { title: "Retry uploads", definitionOfDone: "CI is green", blockedBy: ["acme/web#12"] };
    const opened = await owner.call("claim_item", { repository: WEB, ...wanted });
    expect(opened.item).toMatchObject({ key: "task-1", state: "open", openedBy: "owner", ...wanted });
    expect((await peer.call("open_item", { repository: WEB, title: wanted.title })).item).toEqual(opened.item);
    expect((await peer.call("open_item", { repository: WEB, title: "Another" })).item.key).toBe("task-2");
    for (const bad of [{}, { item: "a", blockedBy: ["a"] }, { item: "a\nb" }]) {
      await expect(owner.call("claim_item", { repository: WEB, ...bad })).rejects.toMatchObject({ code: "bad_usage" });
    }
    expect((await owner.call("list_items", {})).items).toMatchObject([{ key: "task-2" }, { key: "task-1" }]);
  });

  test("closing an item ends its claims, and it takes no more until it is reopened", async () => {
    const { owner, peer } = world;
    for (const board of [owner, peer]) await board.call("claim_item", item);
    expect((await owner.call("close_item", item)).claims).toMatchObject([{ state: "closed" }, { state: "closed" }]);
    expect(await held()).toEqual([]);
    expect(await owner.call("release_claim", item)).toEqual({ claim: null });
    await expect(peer.call("claim_item", item)).rejects.toMatchObject({ code: "refused" });
    expect((await owner.call("list_items", { state: "closed" })).items).toHaveLength(1);
    await peer.call("open_item", item);
    expect((await peer.call("claim_item", item)).renewed).toBe(false);
  });

  test("a refused write changes nothing, and spoils none that was made at the same moment", async () => {
    const { owner } = world;
    await owner.call("close_item", item);
    const keys = ["#1", item.item, "#2"];
    const claims = keys.map((key) => owner.call("claim_item", { repository: WEB, item: key, title: "New" }));
    expect((await Promise.allSettled(claims)).map(({ status }) => status)).toEqual([
      "fulfilled",
      "rejected",
      "fulfilled",
    ]);
    expect(await held()).toHaveLength(2);
    expect((await owner.call("get_work", item)).item.title).toBeNull();
  });

  test("with no repository named, an item's key finds it where it can", async () => {
    const { owner, start } = world;
    const where = async (key: string) => (await owner.call("claim_item", { item: key })).claim.repository;
    await start(owner, { repository: "git.example.com/team/app" });
    await owner.call("open_item", { repository: API, item: "PROJ-7" });
    expect([await where("team/app#1"), await where("acme/web#1"), await where("PROJ-7")]).toEqual([
      "git.example.com/team/app",
      WEB,
      API,
    ]);
    await expect(where("PROJ-8")).rejects.toMatchObject({ code: "bad_usage" });
  });

  test("work gives the item, its claims, hand-offs, sessions, blockers, overlaps and events in one call", async () => {
    const { owner, peer, start } = world;
    await owner.call("open_item", { ...item, title: "Retry", blockedBy: ["#1", "#2"] });
    await owner.call("close_item", { repository: WEB, item: "#1" });
    await peer.call("claim_item", item);
    await peer.call("hand_off_claim", { ...item, note: "see a.ts" });
    const [mine, stranger] = [await start(owner), await start(peer)];
    await owner.call("claim_item", { ...item, session: mine });
    await owner.call("add_entries", { session: mine, files: ["a.ts"] });
    await peer.call("add_entries", { session: stranger, files: ["a.ts"] });
    expect(await peer.call("get_work", item)).toMatchObject({
      item: { title: "Retry" },
      claims: [{ person: "owner" }],
      handOffs: [{ note: "see a.ts" }],
      sessions: [{ id: mine }],
      blockers: [
        { key: "#1", state: "closed" },
        { key: "#2", state: "open" },
      ],
      overlaps: [{ path: "a.ts", sessions: [{ person: "owner" }, { person: "peer" }] }],
      events: ["claimed", "handed_off", "claimed", "opened"].map((kind) => ({ kind })),
    });
    expect(await peer.call("get_work", { repository: WEB, item: "new" })).toMatchObject({ claims: [], events: [] });
  });
}
