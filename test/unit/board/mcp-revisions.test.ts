import { expect, onTestFinished, test } from "vitest";
import { Rig, throughTools, WEB } from "../../support/board/rig.js";
import { temporaryDatabases } from "../../support/board/sqlite.js";

const newDatabase = temporaryDatabases();

async function open() {
  const rig = await Rig.open(await newDatabase(), "MCP");
  onTestFinished(() => rig.service.close());
  return rig;
}

async function connect() {
  const rig = await open();
  return rig.sessionlessMcp(await rig.secret({ person: "dev" }));
}

test("a client of revision 2026-07-28 must name its agent, so two of one person's see each other's claims", async () => {
  const board = throughTools(await connect());
  const claim = (agent?: string) => board.call("claim_item", { repository: WEB, item: "#1", agent });
  await expect(claim()).rejects.toMatchObject({ code: "bad_usage", message: expect.stringContaining("agent") });
  await claim("one");
  await claim("two");
  await claim("two");
  const { claims } = await board.call("list_claims", { repository: WEB });
  expect(claims.map(({ agent }) => agent).sort()).toEqual(["one", "two"]);
});

test("a run's token names its agent, so such a client need not", async () => {
  const rig = await open();
  const run = { id: "run-1", host: "vm1", client: "laptop" };
  const { secret } = await rig.admin.call("create_run_token", { repository: WEB, run });
  const board = throughTools(await rig.sessionlessMcp(secret));
  expect((await board.call("claim_item", { item: "#1" })).claim.agent).toBe("run-1");
});

test("the tools that end or replace something say so", async () => {
  const { tools } = await (await connect()).listTools();
  expect(tools.filter(({ annotations }) => annotations?.destructiveHint).map(({ name }) => name)).toEqual([
    "release_claim",
    "hand_off_claim",
    "open_item",
    "close_item",
    "update_session",
    "end_session",
  ]);
});
