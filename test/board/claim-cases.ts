import { expect, test } from "vitest";
import type { World } from "./operations.js";
import { API, WEB } from "./rig.js";

export function claimCases(world: World): void {
  const item = { repository: WEB, item: "acme/web#12" };
  const held = async () => (await world.bob.call("list_claims", {})).claims;

  test("a claim lasts 30 minutes by default and 240 at most, and claiming again renews it", async () => {
    const { ana, rig } = world;
    const { claim } = await ana.call("claim_item", item);
    expect(claim).toMatchObject({ ...item, person: "ana", state: "active", expiresAt: rig.in(30) });
    await expect(ana.call("claim_item", { ...item, minutes: 241 })).rejects.toMatchObject({ code: "bad_usage" });
    rig.pass(29);
    const again = await ana.call("claim_item", { ...item, minutes: 240 });
    expect(again).toMatchObject({ renewed: true, others: [], claim: { id: claim.id, expiresAt: rig.in(240) } });
    rig.pass(240);
    expect(await held()).toEqual([]);
    expect((await ana.call("list_claims", { all: true })).claims).toMatchObject([{ state: "expired" }]);
  });

  test("its session's heartbeats renew a claim, but bring back none that has expired", async () => {
    const { ana, rig, start } = world;
    const session = await start(ana);
    await ana.call("claim_item", { item: item.item, session, minutes: 10 });
    rig.pass(9);
    expect((await ana.call("update_session", { session })).session.item).toBe(item.item);
    expect(await held()).toMatchObject([{ session, expiresAt: rig.in(10) }]);
    rig.pass(10);
    await ana.call("update_session", { session });
    expect(await held()).toEqual([]);
  });

  test("a claim lists the others instead of refusing, even among one person's agents", async () => {
    const { ana, bob, start } = world;
    const session = await start(ana);
    await ana.call("claim_item", { ...item, session, note: "the parser" });
    await ana.call("claim_item", { ...item, agent: "one" });
    await ana.call("claim_item", { ...item, repository: API });
    expect((await ana.call("claim_item", { ...item, agent: "two" })).others).toHaveLength(2);
    const { others } = await bob.call("claim_item", item);
    expect(others).toMatchObject([{ session, note: "the parser" }, { agent: "one" }, { agent: "two" }]);
    expect((await bob.call("list_updates", { session })).updates.at(-1)).toMatchObject({
      kind: "claimed",
      person: "bob",
    });
    await expect(ana.call("release_claim", { ...item, agent: "three" })).rejects.toMatchObject({ code: "ambiguous" });
    expect((await ana.call("release_claim", { ...item, agent: "one" })).claim).toMatchObject({ agent: "one" });
    expect((await bob.call("list_claims", { ...item, person: "ana" })).claims).toHaveLength(2);
  });

  test("a run's claim becomes its session's once the session is known", async () => {
    const { ana, rig, start } = world;
    await ana.call("claim_item", { ...item, agent: "r1" });
    rig.pass(10);
    const session = await start(ana, { run: "r1" });
    expect(await held()).toMatchObject([{ session, expiresAt: rig.in(30) }]);
    expect(await ana.call("get_session", { session })).toMatchObject({ session: { item: item.item } });
    expect((await ana.call("claim_item", { ...item, agent: "r1" })).renewed).toBe(true);
  });

  test("a hand-off ends the claim, and the next claim alone gets its note", async () => {
    const { ana, bob } = world;
    await expect(ana.call("hand_off_claim", { ...item, note: "x" })).rejects.toMatchObject({ code: "not_found" });
    await ana.call("claim_item", item);
    expect((await ana.call("hand_off_claim", { ...item, note: "docs are left" })).claim.state).toBe("handed_off");
    for (const renewed of [false, true]) {
      const handOffs = [{ person: "ana", note: "docs are left" }];
      expect(await bob.call("claim_item", item)).toMatchObject({ renewed, others: [], handOffs });
    }
    expect((await ana.call("claim_item", item)).handOffs).toEqual([]);
  });

  test("an item is opened by title, with a definition of done and its blockers, and only once", async () => {
    const { ana, bob } = world;
    const wanted = { title: "Retry uploads", definitionOfDone: "CI is green", blockedBy: ["acme/web#12"] };
    const opened = await ana.call("claim_item", { repository: WEB, ...wanted });
    expect(opened.item).toMatchObject({ key: "task-1", state: "open", openedBy: "ana", ...wanted });
    expect((await bob.call("open_item", { repository: WEB, title: wanted.title })).item).toEqual(opened.item);
    expect((await bob.call("open_item", { repository: WEB, title: "Another" })).item.key).toBe("task-2");
    for (const bad of [{}, { item: "a", blockedBy: ["a"] }, { item: "a\nb" }]) {
      await expect(ana.call("claim_item", { repository: WEB, ...bad })).rejects.toMatchObject({ code: "bad_usage" });
    }
    expect((await ana.call("list_items", {})).items).toMatchObject([{ key: "task-2" }, { key: "task-1" }]);
  });

  test("closing an item ends its claims, and it takes no more until it is reopened", async () => {
    const { ana, bob } = world;
    for (const board of [ana, bob]) await board.call("claim_item", item);
    expect((await ana.call("close_item", item)).claims).toMatchObject([{ state: "closed" }, { state: "closed" }]);
    expect(await held()).toEqual([]);
    expect(await ana.call("release_claim", item)).toEqual({ claim: null });
    await expect(bob.call("claim_item", item)).rejects.toMatchObject({ code: "refused" });
    expect((await ana.call("list_items", { state: "closed" })).items).toHaveLength(1);
    await bob.call("open_item", item);
    expect((await bob.call("claim_item", item)).renewed).toBe(false);
  });

  test("with no repository named, an item's key finds it where it can", async () => {
    const { ana, start } = world;
    const where = async (key: string) => (await ana.call("claim_item", { item: key })).claim.repository;
    await start(ana, { repository: "git.example.com/team/app" });
    await ana.call("open_item", { repository: API, item: "PROJ-7" });
    expect([await where("team/app#1"), await where("acme/web#1"), await where("PROJ-7")]).toEqual([
      "git.example.com/team/app",
      WEB,
      API,
    ]);
    await expect(where("PROJ-8")).rejects.toMatchObject({ code: "bad_usage" });
  });

  test("work gives the item, its claims, hand-offs, sessions, blockers, overlaps and events in one call", async () => {
    const { ana, bob, start } = world;
    await ana.call("open_item", { ...item, title: "Retry", blockedBy: ["#1", "#2"] });
    await ana.call("close_item", { repository: WEB, item: "#1" });
    await bob.call("claim_item", item);
    await bob.call("hand_off_claim", { ...item, note: "see a.ts" });
    const [mine, stranger] = [await start(ana), await start(bob)];
    await ana.call("claim_item", { ...item, session: mine });
    await ana.call("add_entries", { session: mine, files: ["a.ts"] });
    await bob.call("add_entries", { session: stranger, files: ["a.ts"] });
    expect(await bob.call("get_work", item)).toMatchObject({
      item: { title: "Retry" },
      claims: [{ person: "ana" }],
      handOffs: [{ note: "see a.ts" }],
      sessions: [{ id: mine }],
      blockers: [
        { key: "#1", state: "closed" },
        { key: "#2", state: "open" },
      ],
      overlaps: [{ path: "a.ts", sessions: [{ person: "ana" }, { person: "bob" }] }],
      events: ["claimed", "handed_off", "claimed", "opened"].map((kind) => ({ kind })),
    });
    expect(await bob.call("get_work", { repository: WEB, item: "new" })).toMatchObject({ claims: [], events: [] });
  });
}
