import { createServer } from "node:http";
import { duplexPair, Readable } from "node:stream";
import { expect, test } from "vitest";
import { DockerEngine } from "../../../src/sandboxes/docker-engine.js";
import { makePlan } from "../../../src/sandboxes/plan.js";
import { followProgress } from "../../../src/sandboxes/progress.js";

const FACTS = { name: "box", folder: "/box", uid: 1, gid: 1, selinux: false, userns: false, storeVariables: [] };

test.each([
  [{ Memory: 0, NanoCpus: 2e9 }, ["memoryBytes"]],
  [{ Memory: 1 << 30, NanoCpus: 0, CpuQuota: 0 }, ["cpus"]],
  [{ Memory: 1 << 30, CpuQuota: 200_000 }, []],
])("a container that was made with %j has lost the limits %j", async (HostConfig, dropped) => {
  const server = createServer((request, response) => {
    response.statusCode = request.method === "POST" ? 201 : 200;
    response.end(JSON.stringify({ Id: "made", HostConfig }));
  });
  const engine = new DockerEngine("vm1", async () => {
    const [ours, theirs] = duplexPair();
    server.emit("connection", theirs);
    return ours;
  });
  const plan = makePlan(FACTS, { cpus: 2, memoryBytes: 1 << 30 }, { id: "image", env: [] });
  expect(await engine.create("box", plan)).toEqual(dropped);
});

test.each([{ errorDetail: { message: "exit 1" } }, { error: "exit 1" }])(
  "a build that ends with %j fails with its cause, and its unfinished last line",
  async (ending) => {
    const cause = `${"x".repeat(400)} no such version`;
    const events = [{ stream: `${cause}\n${"see the log\n".repeat(25)}` }, { stream: "last words" }, ending];
    const stream = Readable.from(events.map((event) => `${JSON.stringify(event)}\n`));
    await expect(followProgress(stream, () => {})).rejects.toThrow(
      new Error(`${cause}\n${"see the log\n".repeat(25)}last words\nexit 1`),
    );
  },
);
