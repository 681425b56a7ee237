import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { deliver } from "../../../src/broker/deliver.js";
import { LinkStream } from "../../../src/hosts/wire/link-stream.js";

test("a move ends, with the reason, when the destination's refusal comes together with its stream", async () => {
  const ignore = () => {};
  const stream = new LinkStream(ignore, ignore);
  stream.release(new Error("another command is moving it"));
  await nextTurn();
  await expect(deliver(Readable.from([Buffer.from("x")]), stream, ignore)).rejects.toThrow("another command");
});
