import { expect, test } from "vitest";
import type { Input } from "../../../src/board/operations/table.js";
import type { World } from "./operations.js";
import { API, WEB } from "./rig.js";

export function sessionCases(world: World): void {
  const get = async (session: number) => (await world.peer.call("get_session", { session })).session;

  test("starting again with the same harness id returns the same session, however the remote is spelled", async () => {
    const { owner, start } = world;
    const thread = { harness: "claude", harnessId: "t1" };
    const first = await owner.call("start_session", {
      ...thread,
      repository: "git@github.com:Acme/Web.git",
      title: "Fix",
    });
    const again = await owner.call("start_session", { ...thread, repository: "https://owner:pw@github.com/acme/web/" });
    expect(first).toMatchObject({ created: true, session: { repository: WEB, person: "owner", state: "active" } });
    expect(again).toEqual({ created: false, session: first.session });
    expect(await start(owner, { ...thread, repository: API })).not.toBe(first.session.id);
  });

  test("an update changes only what it names, and null clears", async () => {
    const { owner, start } = world;
    const session = await start(owner, { title: "Fix", branch: "main", head: "abc", item: "#1" });
    await owner.call("update_session", { session, pullRequest: "#2", branch: null });
    await owner.call("end_session", { session, result: "merged" });
    const kept = { title: "Fix", head: "abc", item: "#1" };
    expect(await get(session)).toMatchObject({ ...kept, branch: null, pullRequest: "#2", result: "merged" });
  });

  test("a silent session is idle after 15 minutes, ended after 30, and revived by any call of its own", async () => {
    const { owner, rig, start } = world;
    const session = await start(owner);
    for (const [minutes, state] of [
      [14.99, "active"],
      [0.01, "idle"],
      [14.99, "idle"],
      [0.01, "ended"],
    ] as const) {
      rig.pass(minutes);
      expect((await owner.call("get_session", { session })).session.state).toBe(state);
      expect((await owner.call("list_sessions", { state })).sessions).toHaveLength(1);
    }
    expect(await get(session)).toMatchObject({ endedAt: rig.in(0), endedBy: null });
    const calls = [
      () => owner.call("update_session", { session }),
      () => owner.call("add_entries", { session }),
      () => owner.call("list_updates", { session }),
      () => owner.call("acknowledge_updates", { session, through: 1 }),
      () => owner.call("claim_item", { session, item: "#1" }),
      () => owner.call("get_work", { session, item: "#1" }),
      () => owner.call("release_claim", { session, item: "#1" }),
    ];
    for (const call of calls) {
      rig.pass(31);
      await call();
      expect(await get(session)).toMatchObject({ state: "active", lastSeenAt: rig.in(0), endedAt: null });
    }
  });

  test("a session that was ended on purpose stays ended until it is reopened", async () => {
    const { owner, rig, start } = world;
    const session = await start(owner, { harnessId: "t1" });
    await owner.call("end_session", { session });
    rig.pass(1);
    await owner.call("update_session", { session });
    await start(owner, { harnessId: "t1" });
    expect(await get(session)).toMatchObject({ state: "ended", endedBy: "owner", endedAt: rig.in(-1) });
    await expect(owner.call("claim_item", { session, item: "#1" })).rejects.toMatchObject({ code: "refused" });
    await start(owner, { harnessId: "t1", reopen: true });
    expect((await get(session)).state).toBe("active");
  });

  test("a reported time dates a heartbeat, but never in the future or backwards", async () => {
    const { owner, rig, start } = world;
    const session = await start(owner, { at: rig.in(-20) });
    await owner.call("update_session", { session, at: rig.in(-90) });
    expect(await get(session)).toMatchObject({ state: "idle", lastSeenAt: rig.in(-20) });
    await owner.call("update_session", { session, at: rig.in(600) });
    expect((await get(session)).lastSeenAt).toBe(rig.in(0));
  });

  test("usage is a total for each model, costed as reported or by price, and marked when partial", async () => {
    const { owner, start } = world;
    const session = await start(owner, {
      usage: [
        { model: "priced", inputTokens: 5 },
        { model: "told", costUsd: 2 },
      ],
    });
    const tokens = { inputTokens: 1e6, outputTokens: 2e6, cacheReadTokens: 4e9, cacheWriteTokens: 1e6 };
    await owner.call("update_session", { session, usage: [{ model: "priced", ...tokens }] });
    expect(await get(session)).toMatchObject({ costUsd: 3 + 30 + 2000 + 4 + 2, costPartial: false });
    await owner.call("update_session", { session, usage: [{ model: "constructor", outputTokens: 1 }] });
    expect(await get(session)).toMatchObject({
      costUsd: 2039,
      costPartial: true,
      usage: [tokens, {}, { costUsd: null }],
    });
  });

  test("subagents form a tree, follow their parent's work, keep it alive and end with it", async () => {
    const { owner, rig, start } = world;
    const root = await start(owner, { item: "#1", branch: "fix", host: "vm1" });
    const child = await start(owner, { parent: root });
    const grandchild = await start(owner, { parent: child });
    const strayed = await start(owner, { parent: root, item: "#9" });
    expect(await get(grandchild)).toMatchObject({ parent: child, item: "#1", branch: "fix", host: "vm1" });
    await owner.call("update_session", { session: root, item: "#2" });
    expect([(await get(grandchild)).item, (await get(strayed)).item]).toEqual(["#2", "#9"]);
    rig.pass(20);
    await owner.call("claim_item", { session: grandchild, item: "#2" });
    expect([(await get(root)).state, (await get(strayed)).state]).toEqual(["active", "idle"]);
    await owner.call("end_session", { session: root });
    const late = await start(owner, { parent: child });
    const { subagents } = await owner.call("get_session", { session: root });
    expect(subagents).toMatchObject([child, grandchild, strayed, late].map((id) => ({ id, state: "ended" })));
    expect((await owner.call("list_claims", {})).claims).toEqual([]);
  });

  test("sessions are listed by repository or across all, filtered, in pages", async () => {
    const { owner, peer, start } = world;
    const one = await start(owner, { item: "#1", pullRequest: "#5" });
    const two = await start(peer, { harness: "codex" });
    const three = await start(peer, { repository: API });
    await owner.call("add_entries", { session: one, files: ["src/a_b/é😀.ts"] });
    await peer.call("add_entries", { session: two, files: ["src/aXb/c.ts"], items: ["#1"], pullRequests: ["#6"] });
    await peer.call("end_session", { session: three });
    const cases: [Input<"list_sessions">, number[]][] = [
      [{}, [three, two, one]],
      [{ repository: WEB }, [two, one]],
      [{ state: "ended" }, [three]],
      [{ harness: "codex" }, [two]],
      [{ person: "peer", repository: API }, [three]],
      [{ item: "#1" }, [two, one]],
      [{ pullRequest: "#5" }, [one]],
      [{ pullRequest: "#6" }, [two]],
      [{ path: "./src/a_b/é😀.ts" }, [one]],
      [{ path: "src/a_b/" }, [one]],
      [{ path: "src" }, [two, one]],
      [{ path: "SRC" }, []],
      [{ path: "src/a" }, []],
      [{ before: two }, [one]],
    ];
    for (const [filter, ids] of cases) {
      const { sessions, next } = await owner.call("list_sessions", filter);
      expect({ filter, ids: sessions.map(({ id }) => id), next }).toEqual({ filter, ids, next: null });
    }
    expect((await owner.call("list_sessions", { limit: 2 })).next).toBe(two);
  });
}
