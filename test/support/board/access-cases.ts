import { expect, test } from "vitest";
import type { World } from "./operations.js";
import { API, WEB } from "./rig.js";

export function accessCases(world: World): void {
  const item = { repository: WEB, item: "#1" };
  const expectForbidden = async (...calls: (() => Promise<unknown>)[]) => {
    for (const call of calls) await expect(call(), String(call)).rejects.toMatchObject({ code: "forbidden" });
  };

  test("only its owner changes a session or a claim, and an admin can only end one", async () => {
    const { owner, peer, rig, start } = world;
    const admin = await rig.person("operator", { scope: "admin" });
    const session = await start(owner, { harnessId: "t1" });
    const claim = (await owner.call("claim_item", { ...item, session })).claim.id;
    rig.pass(20);
    for (const other of [peer, admin]) {
      await expectForbidden(
        () => start(other, { harnessId: "t1" }),
        () => start(other, { parent: session }),
        () => other.call("update_session", { session, title: "mine" }),
        () => other.call("add_entries", { session }),
        () => other.call("acknowledge_updates", { session, through: 1 }),
        () => other.call("claim_item", { ...item, session }),
        () => other.call("hand_off_claim", { ...item, claim, note: "mine" }),
        () => other.call("release_claim", item),
      );
      await other.call("list_updates", { session });
    }
    await expectForbidden(
      () => peer.call("end_session", { session }),
      () => peer.call("release_claim", { ...item, claim }),
    );
    expect((await peer.call("get_session", { session })).session).toMatchObject({ state: "idle", title: null });
    expect((await admin.call("release_claim", { ...item, claim })).claim?.state).toBe("released");
    expect((await admin.call("end_session", { session })).session.endedBy).toBe("operator");
  });

  test("a read token reads, and changes nothing, not even by a heartbeat", async () => {
    const { owner, rig, start } = world;
    const reader = await rig.person("owner", { scope: "read" });
    const session = await start(owner);
    rig.pass(20);
    await expectForbidden(
      () => start(reader),
      () => reader.call("claim_item", item),
      () => reader.call("close_item", item),
      () => reader.call("end_session", { session }),
    );
    await reader.call("list_updates", { session });
    expect((await reader.call("list_sessions", {})).sessions).toMatchObject([{ state: "idle" }]);
  });

  test("a token that is limited to a repository means that one, and sees no other", async () => {
    const { owner, rig, start } = world;
    const limited = await rig.person("owner", { repository: API });
    const session = await start(owner);
    await owner.call("claim_item", item);
    await expectForbidden(
      () => start(limited),
      () => limited.call("start_session", { harness: "claude", parent: session }),
      () => limited.call("list_claims", { repository: WEB }),
      () => limited.call("get_session", { session }),
      () => limited.call("list_entries", { session }),
      () => limited.call("list_overlaps", { session }),
    );
    expect((await limited.call("list_sessions", {})).sessions).toEqual([]);
    expect((await limited.call("list_events", {})).events).toEqual([]);
    expect(await limited.call("claim_item", { item: "#1" })).toMatchObject({ claim: { repository: API }, others: [] });
    expect((await limited.call("list_claims", {})).claims).toHaveLength(1);
  });

  test("an unknown session and an oversized page are refused", async () => {
    const { owner } = world;
    await expect(owner.call("get_session", { session: 2 ** 40 })).rejects.toMatchObject({ code: "not_found" });
    await expect(owner.call("list_sessions", { limit: 201 })).rejects.toMatchObject({ code: "bad_usage" });
  });
}
