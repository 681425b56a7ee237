import { afterEach, beforeEach, describe, expect } from "vitest";
import type { Board, Input } from "../../../src/board/operations/table.js";
import { accessCases } from "./access-cases.js";
import { claimCases } from "./claim-cases.js";
import { entryCases } from "./entry-cases.js";
import { Rig, WAYS, WEB } from "./rig.js";
import { sessionCases } from "./session-cases.js";

/** An empty board and two people, new for each test. */
export interface World {
  rig: Rig;
  owner: Board;
  peer: Board;
  /** Starts a session in WEB, and gives its id. */
  start(board: Board, details?: Partial<Input<"start_session">>): Promise<number>;
}

/** The same cases for every storage engine and every way in. */
export function describeOperations(newDatabase: () => Promise<string>): void {
  describe.each(WAYS)("operations, %s", (way) => {
    const start: World["start"] = async (board, details) =>
      (await board.call("start_session", { repository: WEB, harness: "claude", ...details })).session.id;
    const world = { start } as World;
    beforeEach(async () => {
      world.rig = await Rig.open(await newDatabase(), way);
      world.owner = await world.rig.person("owner");
      world.peer = await world.rig.person("peer");
    });
    afterEach(async () => {
      await world.rig.service.close();
      expect(world.rig.failures).toEqual([]);
    });
    for (const cases of [sessionCases, entryCases, claimCases, accessCases]) cases(world);
  });
}
