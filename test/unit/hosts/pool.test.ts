import { once } from "node:events";
import { PassThrough } from "node:stream";
import { describe, expect, test, vi } from "vitest";
import type { Broker } from "../../../src/broker/broker.js";
import { MooringError } from "../../../src/core/errors.js";
import { FakeHosts, gate } from "../../support/fake-hosts.js";

const ask = (broker: Broker, host = "vm") => broker.ask(host, "move.pending", { id: "t" });
const answering = () =>
  new FakeHosts({ "move.pending": () => [], "link.connect": () => ({ stream: new PassThrough() }) });

describe("the pool of links", () => {
  test("callers share one login, and one that leaves does not end it", async () => {
    const [fake, login, leaving] = [answering(), gate(), new AbortController()];
    fake.logIn = () => login.passed;
    const [first, second] = [ask(fake.broker.with({ signal: leaving.signal })), ask(fake.broker)];
    leaving.abort("enough");
    await expect(first).rejects.toBe("enough");
    login.open();
    expect(await second).toEqual([]);
    expect(fake.logins).toHaveLength(1);
  });

  test("a login that nobody waits for is given up, and the next call makes its own", async () => {
    const [fake, leaving] = [answering(), new AbortController()];
    fake.logIn = () => gate().passed;
    const first = ask(fake.broker.with({ signal: leaving.signal }));
    leaving.abort("enough");
    await expect(first).rejects.toBe("enough");
    expect(fake.logins[0]?.signal?.aborted).toBe(true);
    fake.logIn = () => {};
    expect(await ask(fake.broker)).toEqual([]);
  });

  test("a caller that may prompt is not failed by a login that could not", async () => {
    const fake = answering();
    fake.logIn = (_, { mayPrompt }) => mayPrompt || Promise.reject(new MooringError("needs_login", "A password."));
    const [silent, present] = [ask(fake.broker), ask(fake.broker.with({ mayPrompt: true }))];
    await expect(silent).rejects.toMatchObject({ code: "needs_login" });
    expect(await present).toEqual([]);
  });

  test("a login's notices go to those who wait for it, once each", async () => {
    const [fake, login, waiting, other] = [answering(), gate(), vi.fn(), vi.fn()];
    await ask(fake.broker.with({ notify: other }), "other");
    fake.logIn = async (_, { notify }) => notify(await login.passed.then(() => "a banner"));
    const calls = [1, 2].map(() => ask(fake.broker.with({ notify: waiting })));
    login.open();
    await Promise.all(calls);
    expect([waiting.mock.calls, other.mock.calls]).toEqual([[["a banner"]], []]);
  });

  test("changes that lose their link together are repeated on one new link, which neither closes", async () => {
    const fake = new FakeHosts({ "move.decide": (_, link) => (link === fake.links[0] ? gate().passed : null) });
    const changes = [1, 2].map(() => fake.broker.change("vm", "move.decide", { move: "t" }));
    await vi.waitFor(() => expect(fake.requests).toHaveLength(2));
    fake.links[0]?.close();
    expect(await Promise.all(changes)).toEqual([null, null]);
    expect(fake.links.map(({ isOpen }) => isOpen)).toEqual([false, true]);
  });

  test("an open stream is a use, which its caller's signal ends", async () => {
    const [fake, leaving] = [answering(), new AbortController()];
    const { stream } = await fake.broker.with({ signal: leaving.signal }).open("busy", "link.connect", { port: 1 });
    await ask(fake.broker, "idle");
    fake.broker.state.links.closeUnused();
    expect(fake.linked).toEqual(["busy"]);
    leaving.abort();
    await expect(once(stream, "close")).rejects.toBe(leaving.signal.reason);
    await vi.waitFor(() => {
      fake.broker.state.links.closeUnused();
      expect(fake.linked).toEqual([]);
    });
  });
});

describe("a host's watcher", () => {
  const watched = () =>
    new FakeHosts({ "activity.follow": () => ({ stream: new PassThrough().on("error", () => {}) }) });
  const subscribe = async ({ broker }: FakeHosts) =>
    (await broker.withHelper("vm", async (helper) => helper.changes()))[Symbol.asyncIterator]();
  const streamOf = (fake: FakeHosts) => vi.waitUntil(() => fake.links[0]?.streams[0]);

  test("is one stream for all subscribers, and ends with the last", async () => {
    const fake = watched();
    const first = await subscribe(fake);
    const stream = await streamOf(fake);
    stream.write("\n");
    await first.next();
    const second = await subscribe(fake);
    expect((await second.next()).done).toBe(false);
    await first.return?.();
    stream.write("\n");
    expect((await second.next()).done).toBe(false);
    expect([fake.requests.length, stream.destroyed]).toEqual([1, false]);
    await second.return?.();
    await vi.waitUntil(() => stream.destroyed);
  });

  test("tells every subscriber of a lost link", async () => {
    const fake = watched();
    const subscribers = [await subscribe(fake), await subscribe(fake)];
    await streamOf(fake);
    await subscribers[1]?.next();
    const failures = subscribers.map((one) => one.next().catch(({ code }) => code));
    fake.links[0]?.close();
    expect(await Promise.all(failures)).toEqual(["unreachable", "unreachable"]);
  });
});
