import { describe, expect, test, vi } from "vitest";
import { resumeThread } from "../../../src/broker/runs/resume.js";
import { takeOver } from "../../../src/broker/runs/takeover.js";
import { resolveThread } from "../../../src/broker/threads/resolve.js";
import { Refusal } from "../../../src/core/remedies.js";
import { FakeHosts, gate } from "../../support/fake-hosts.js";

// The wait for slow hosts ends at once.
vi.mock("node:timers/promises", () => ({ setTimeout: async () => {} }));

const ID = "9c3b4aa5";
const site = { key: "0123456789", harness: "claude", sandbox: null, path: "/home/dev/.claude" };
const summary = { id: ID, title: "Fix it", directory: "/app", createdMs: 0, updatedMs: 0, file: null };
const run = { id: "r1", startedMs: 0, mode: "interactive", restricted: false, thread: ID, controller: null };
const found = (host: string, live: object = {}) => ({
  account: host,
  former: [],
  matches: [{ site, summary, live: { id: ID, state: "saved", run: null, job: null, reason: null, ...live } }],
});

describe("finding a bare id", () => {
  const onlyOnFast = (_: unknown, { host }: { host: string }) =>
    host === "fast" ? found(host) : { account: host, matches: [], former: [] };

  test("does not wait for a slow host, and leaves that login to another call that does", async () => {
    const [fake, login] = [
      new FakeHosts({ "threads.find": onlyOnFast, "move.pending": () => [] }, ["fast", "slow"]),
      gate(),
    ];
    fake.logIn = (host) => host === "slow" && login.passed;
    const other = fake.broker.ask("slow", "move.pending", { id: ID });
    expect((await resolveThread(fake.broker, ID)).host).toBe("fast");
    login.open();
    expect(await other).toEqual([]);
  });

  test("waits for every host before anything is destroyed", async () => {
    const fake = new FakeHosts({ "threads.find": (_, { host }) => found(host) }, ["fast", "slow"]);
    fake.logIn = (host) => host === "slow" && new Promise((resolve) => setImmediate(resolve));
    const refused = await resolveThread(fake.broker, ID, { destructive: true }).catch((error) => error);
    expect(refused).toMatchObject({ code: "ambiguous", hint: expect.stringContaining(`slow:${ID}@`) });
  });
});

test.each([
  ["a saved thread", {}, {}, false],
  ["a run with a keyboard", { state: "running", run }, {}, false],
  [
    "a restricted run, to be restricted",
    { state: "running", run: { ...run, restricted: true } },
    { restricted: true },
    false,
  ],
  ["a writer in doubt that the user rules out", { state: "unknown" }, { assumeStopped: true }, false],
  ["a writer in doubt", { state: "unknown" }, {}, true],
  ["a harness started by hand", { state: "external" }, {}, true],
  ["a run that is ending", { state: "ending", run }, {}, true],
  ["a headless turn", { state: "running", run: { ...run, mode: "headless" } }, {}, true],
  ["a view of a background job", { state: "running", run: { ...run, mode: "join" }, job: "j1" }, {}, true],
  ["a run that shows another thread", { state: "running", run: { ...run, thread: "other" } }, {}, true],
  ["a run that is to be restricted", { state: "running", run }, { restricted: true }, true],
  ["a run that is to get other options", { state: "running", run }, { idleMs: 1000 }, true],
])("takeover --stop of %s", async (_, live, options, stops) => {
  const hasStopped = () => fake.requests.some(({ method }) => method === "runs.stop");
  const fake: FakeHosts = new FakeHosts({
    "threads.find": () => found("vm", hasStopped() ? {} : live),
    "runs.directory": ({ path }) => ({ path }),
    "runs.stop": () => ({ stopped: true }),
    "runs.start": () => ({ kind: "started", run: "r2", storeKey: site.key, warnings: [] }),
    "handoffs.takeover": () => ({ kind: "granted", epoch: 1 }),
  });
  await takeOver(fake.broker, await resolveThread(fake.broker, `vm:${ID}`), { ...options, stop: true });
  expect(hasStopped()).toBe(stops);
});

test.each([
  [
    new Refusal("held", "it is open by hand."),
    `look on:    mooring watch vm:${ID}\ntake over:  mooring takeover --stop vm:${ID}`,
  ],
  [new Refusal("store_busy", "it is open by hand.", { kind: "retry" }), "Try again."],
])("a refused resume names the thread, and keeps the host's remedy if there is one", async (refusal, hint) => {
  const fake = new FakeHosts({
    "threads.find": () => found("vm", { state: "ending", run }),
    "runs.start": () => Promise.reject(refusal),
  });
  await expect(resumeThread(fake.broker, await resolveThread(fake.broker, `vm:${ID}`), {})).rejects.toMatchObject({
    message: '"Fix it" on vm cannot be resumed: it is open by hand.',
    hint,
  });
});

test.each([
  ["moving", "dev@desktop is moving it"],
  ["ending", "dev@desktop is deleting it"],
])("takeover --stop of a thread that is %s, and so in no store, names the cause", async (state, obstacle) => {
  const answer = found("vm", { state, obstacle, reason: obstacle });
  const matches = answer.matches.map((match) => ({ ...match, summary: null }));
  const { broker } = new FakeHosts({ "threads.find": () => ({ ...answer, matches }) });
  await expect(takeOver(broker, await resolveThread(broker, `vm:${ID}`), { stop: true })).rejects.toMatchObject({
    code: "held",
    message: `Thread ${ID} on vm cannot be taken over: ${obstacle}.`,
  });
});
